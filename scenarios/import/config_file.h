/* What one file says about the ports of a NIC or a switch, and which of its lines went unused. */
#pragma once

#include "scenarios/import/importer.h"

enum {
    CONFIG_PRIORITIES = 8,
    CONFIG_DSCPS = 64,
    CONFIG_MOST_PORTS = 2048
};

typedef enum {
    CONFIG_NIC,
    CONFIG_SWITCH,
    CONFIG_DEVICE_COUNT
} ConfigDevice;

/* In the order of a fragment, where the keys of one map stand together. */
typedef enum {
    KEY_MTU,
    KEY_VLAN,
    KEY_BOND,
    KEY_TRUST,
    KEY_TRAFFIC_CLASS,
    KEY_DSCP_MAP,
    KEY_ETS,
    KEY_GLOBAL_PAUSE,
    KEY_EEE,
    KEY_DCBX,
    KEY_STORM_GUARD,
    KEY_BUFFER,
    KEY_LOSSY_ALPHA,
    KEY_ECN,
    KEY_CONGESTION_CONTROL,
    KEY_PFC,
    KEY_XOFF,
    KEY_ALPHA,
    KEY_XON_GAP,
    KEY_HEADROOM,
    KEY_HEADROOM_IN_BUFFER,
    KEY_WATCHDOG,
    KEY_CNP_DSCP,
    KEY_CNP_INTERVAL,
    KEY_ALPHA_PERIOD,
    KEY_CUT_PERIOD,
    KEY_INCREASE_PERIOD,
    KEY_RECOVERY_STEPS,
    KEY_ADDITIVE_STEP,
    KEY_HYPER_STEP,
    KEY_MIN_RATE,
    KEY_COUNT
} ConfigKey;

extern const char *const CONFIG_KEY_NAMES[KEY_COUNT]; /* dotted */

/* The stronger wins, as it does on the device, whatever the order. */
typedef enum {
    STRENGTH_UNSET,
    STRENGTH_FACTORY,  /* not in the file: the device's own default */
    STRENGTH_FALLBACK, /* for applications that make no choice */
    STRENGTH_WRITTEN,
    STRENGTH_FORCED, /* over an application's choice */
} ConfigStrength;

typedef struct {
    const char *text; /* YAML */
    ConfigStrength strength;
    uint32_t line;
} ConfigValue;

typedef struct {
    const char *name;
    bool in_fabric; /* set up for RDMA, so it outvotes management and idle ports */
    ConfigValue values[KEY_COUNT];
    void *state; /* the format's own */
} ConfigPort;

/* Lines that went unused for one reason. */
typedef struct {
    bool rejected;
    const char *text; /* of the first */
    const char *reason;
    GArray *lines; /* uint32_t */
} UnusedLines;

struct ConfigFile {
    Import *import;
    ConfigDevice device;
    GPtrArray *lines;              /* char *, stripped of blanks; line n is at n - 1 */
    GPtrArray *ports;              /* ConfigPort */
    GPtrArray *unused;             /* UnusedLines */
    ConfigValue values[KEY_COUNT]; /* of the whole device, after config_finish() */
    GHashTable *port_by_name;
    GHashTable *unused_by_reason;
    ConfigPort spare; /* stands in for the ports past the limit */
};

/* Owned by the import's arena. NULL if the text has too many lines. */
ConfigFile *config_begin(Import *import, ConfigDevice device, const char *text, GError **error);

/* Gives the device the values that most ports have, and names the ports that differ. */
bool config_finish(ConfigFile *self, GError **error);

/* Adds the port if it is new. */
ConfigPort *config_port(ConfigFile *self, const char *name);

void config_set(ConfigFile *self, ConfigPort *port, ConfigKey key, uint32_t line,
                const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Has no effect on a stronger value. `text` must live as long as the arena. */
void config_offer(ConfigPort *port, ConfigKey key, ConfigValue value);
void config_default(ConfigPort *port, ConfigKey key, const char *text);

/* A line that has no counterpart in a scenario. `reason` may be NULL. */
void config_skip(ConfigFile *self, uint32_t line, const char *reason);

/* A line that the real tool refuses. `reason` gives the right form. */
void config_reject(ConfigFile *self, uint32_t line, const char *reason);

/* "3, 7-9". The caller frees it. */
char *unused_line_numbers(const UnusedLines *self);

/* Decimal. `text` may be NULL. */
bool config_number(const char *text, int64_t least, int64_t most, int64_t *number);

/* Whether some line matches the regular expression. */
bool text_has_line(const char *text, const char *pattern);

/* Without empty words. The caller frees them. */
char **text_split(const char *text, const char *separators);
