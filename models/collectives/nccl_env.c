#include "models/collectives/nccl_env.h"

#include <string.h>

#include "models/collectives/schedule.h"
#include "sim/base/words.h"

/* In the order of Collective. */
static const char *const FUNCTIONS[] = {"allreduce", "allgather", "reducescatter",
                                        "broadcast", "reduce",    NULL};

/* Those that fabricsim runs come first, in the order of Algorithm. */
static const char *const NCCL_ALGORITHMS[] = {"Tree", "Ring",     "CollNetDirect", "CollNetChain",
                                              "NVLS", "NVLSTree", "PAT",           NULL};

NcclEnv nccl_env_defaults(void)
{
    NcclEnv self;
    memset(&self, 0xff, sizeof self);
    return self;
}

static bool find_word(const char *const *words, char *word, const char *variable, int *index,
                      GError **error)
{
    *index = words_find(words, g_strstrip(word));
    if (*index >= 0)
        return true;
    g_autofree char *hint = words_suggest(words, word);
    return fail_input(error, "NCCL rejects '%s' in %s; %s", word, variable, hint);
}

/* "a,b" or "^a,b" */
static bool parse_list(const char *text, const char *const *words, const char *variable,
                       unsigned *allowed, GError **error)
{
    bool excludes = text[0] == '^';
    g_auto(GStrv) items = g_strsplit(text + excludes, ",", -1);
    unsigned listed = 0;
    for (char **item = items; *item; item++) {
        int index = 0;
        if (!find_word(words, *item, variable, &index, error))
            return false;
        listed |= 1U << index;
    }
    *allowed = excludes ? ~listed : listed;
    return true;
}

/* "list;function:list;..." */
static bool parse_choices(const char *text, const char *const *words, const char *variable,
                          unsigned *allowed, GError **error)
{
    g_auto(GStrv) entries = g_strsplit(text, ";", -1);
    for (char **entry = entries; *entry; entry++) {
        char *colon = strchr(*entry, ':');
        int function = -1;
        if (colon) {
            *colon = '\0';
            if (!find_word(FUNCTIONS, *entry, variable, &function, error))
                return false;
        } else if (!**entry) {
            continue;
        } else if (entry != entries) {
            return fail_input(error,
                              "in %s only the first entry may omit its function; write "
                              "'allreduce:%s'",
                              variable, *entry);
        }
        unsigned listed = 0;
        if (!parse_list(colon ? colon + 1 : *entry, words, variable, &listed, error))
            return false;
        for (int collective = 0; collective < COLLECTIVE_COUNT; collective++)
            if (function < 0 || function == collective)
                allowed[collective] = listed;
    }
    return true;
}

bool nccl_env_set(NcclEnv *self, const char *name, const char *value, char **remark, GError **error)
{
    if (strcmp(name, "NCCL_ALGO") == 0)
        return parse_choices(value, NCCL_ALGORITHMS, name, self->algorithms, error);
    if (strcmp(name, "NCCL_PROTO") == 0)
        return parse_choices(value, PROTOCOL_NAMES, name, self->protocols, error);
    *remark =
        g_strdup_printf("%s is not modelled and has no effect; NCCL_ALGO and NCCL_PROTO are", name);
    return true;
}

bool nccl_env_choose(const NcclEnv *self, Collective collective, Algorithm *algorithm,
                     Protocol *protocol, const char **culprit, GError **error)
{
    *protocol = PROTOCOL_SIMPLE;
    *algorithm =
        self->algorithms[collective] >> ALGORITHM_RING & 1 ? ALGORITHM_RING : ALGORITHM_TREE;
    *culprit = "NCCL_PROTO";
    if (!(self->protocols[collective] >> PROTOCOL_SIMPLE & 1))
        return fail_input(error, "only the Simple protocol is modelled; allow it in NCCL_PROTO");
    *culprit = "NCCL_ALGO";
    if (!(self->algorithms[collective] >> *algorithm & 1))
        return fail_input(error, "only Ring and Tree are modelled; allow one in NCCL_ALGO");
    if (!algorithm_supports(*algorithm, collective))
        return fail_input(error,
                          "NCCL_ALGO leaves %s no algorithm, since Tree runs only all_reduce; "
                          "write 'allreduce:tree', or allow Ring",
                          COLLECTIVE_NAMES[collective]);
    return true;
}
