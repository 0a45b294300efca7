#include "models/collectives/communicator.h"

#include "models/collectives/binary_tree.h"
#include "models/collectives/node_plan.h"

typedef struct {
    uint64_t gpu_mask;
    Rank ranks[MOST_GPUS_PER_SERVER]; /* by GPU */
    const NodePlan *plan;
} Node;

static RankLinks *links_of(Communicator *self, uint32_t channel, Rank rank)
{
    return &self->links[(size_t)channel * self->rank_count + (size_t)rank];
}

static GArray *gather_nodes(Communicator *self, Arena *scratch)
{
    GArray *nodes = arena_new_array(scratch, sizeof(Node));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    uint32_t *node_of = arena_array(scratch, uint32_t, self->rank_count);
    for (uint32_t rank = 0; rank < self->rank_count; rank++) {
        RankPlace place = self->places[rank];
        void *server = GUINT_TO_POINTER(place.server);
        if (!g_hash_table_contains(numbers, server)) {
            g_hash_table_insert(numbers, server, GUINT_TO_POINTER(nodes->len));
            g_array_set_size(nodes, nodes->len + 1);
        }
        node_of[rank] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, server));
        Node *node = &g_array_index(nodes, Node, node_of[rank]);
        node->gpu_mask |= UINT64_C(1) << place.gpu;
        node->ranks[place.gpu] = (Rank)rank;
    }
    for (uint32_t rank = 0; rank < self->rank_count; rank++)
        self->gpu_masks[rank] = g_array_index(nodes, Node, node_of[rank]).gpu_mask;
    return nodes;
}

/* Servers that use the same GPUs share a plan. Returns the channels that all of them have. */
static uint32_t plan_nodes(const Communicator *self, Node *nodes, Arena *scratch)
{
    g_autoptr(GHashTable) plans = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint32_t channels = MOST_PLANNED_CHANNELS;
    for (Node *node = nodes; node < nodes + self->node_count; node++) {
        NodePlan *plan = g_hash_table_lookup(plans, &node->gpu_mask);
        if (!plan) {
            plan = arena_array(scratch, NodePlan, 1);
            node_plan_init(plan, self->server, node->gpu_mask);
            g_hash_table_insert(plans, &node->gpu_mask, plan);
        }
        node->plan = plan;
        channels = MIN(channels, plan->channel_count);
    }
    return channels;
}

static void stitch_ring(Communicator *self, const Node *nodes, uint32_t channel, uint32_t planned)
{
    uint32_t lead = 0;
    while (nodes[0].ranks[nodes[0].plan->rings[planned].gpus[lead]] != 0)
        lead++;
    uint32_t position = self->rank_count - lead;
    for (const Node *node = nodes; node < nodes + self->node_count; node++) {
        const ChannelPlan *ring = &node->plan->rings[planned];
        for (uint32_t i = 0; i < node->plan->gpu_count; i++, position++) {
            Rank rank = node->ranks[ring->gpus[i]];
            RankLinks *links = links_of(self, channel, rank);
            links->ring_position = position % self->rank_count;
            links->ring_entry_nic = ring->entry_nic;
            links->ring_exit_nic = ring->exit_nic;
            self->rings[(size_t)channel * self->rank_count + links->ring_position] = rank;
        }
    }
}

static void adopt_child(Communicator *self, uint32_t channel, Rank parent, Rank child)
{
    RankLinks *links = links_of(self, channel, parent);
    links->children[links->child_count++] = child;
    links_of(self, channel, child)->parent = parent;
}

static Rank chain_rank(const Node *node, uint32_t planned, uint32_t position)
{
    return node->ranks[node->plan->trees[planned].gpus[position]];
}

static void stitch_tree(Communicator *self, const Node *nodes, uint32_t channel, uint32_t planned,
                        bool second_tree)
{
    for (uint32_t rank = 0; rank < self->rank_count; rank++)
        links_of(self, channel, (Rank)rank)->parent = NO_RANK;
    for (uint32_t n = 0; n < self->node_count; n++) {
        const Node *node = &nodes[n];
        for (uint32_t i = 0; i < node->plan->gpu_count; i++) {
            Rank rank = chain_rank(node, planned, i);
            links_of(self, channel, rank)->tree_nic = node->plan->trees[planned].entry_nic;
            if (i > 0)
                adopt_child(self, channel, chain_rank(node, planned, i - 1), rank);
        }
        TreeNode tree = binary_tree_node((int32_t)self->node_count, (int32_t)n, second_tree);
        if (tree.low_child >= 0)
            adopt_child(self, channel, chain_rank(node, planned, node->plan->balanced_trees),
                        chain_rank(&nodes[tree.low_child], planned, 0));
        if (tree.high_child >= 0)
            adopt_child(self, channel, chain_rank(node, planned, 0),
                        chain_rank(&nodes[tree.high_child], planned, 0));
    }
}

Communicator *communicator_new(Arena *arena, const ServerGraph *server, const RankPlace *places,
                               uint32_t rank_count)
{
    Communicator *self = arena_array(arena, Communicator, 1);
    *self = (Communicator){.server = server,
                           .places = places,
                           .rank_count = rank_count,
                           .gpu_masks = arena_array(arena, uint64_t, rank_count)};
    g_autoptr(Arena) scratch = arena_new();
    GArray *gathered = gather_nodes(self, scratch);
    Node *nodes = &g_array_index(gathered, Node, 0);
    self->node_count = gathered->len;
    uint32_t planned = plan_nodes(self, nodes, scratch);
    self->channel_count = 2 * planned;
    self->rings = arena_array(arena, Rank, (size_t)self->channel_count * rank_count);
    self->links = arena_array(arena, RankLinks, (size_t)self->channel_count * rank_count);
    for (uint32_t channel = 0; channel < self->channel_count; channel++) {
        stitch_ring(self, nodes, channel, channel % planned);
        stitch_tree(self, nodes, channel, channel % planned, channel >= planned);
    }
    return self;
}

uint32_t communicator_sending_gpu(const Communicator *self, Rank rank, uint32_t nic)
{
    const ServerGraph *server = self->server;
    uint32_t own = self->places[rank].gpu;
    uint32_t best = own;
    for (uint32_t gpu = 0; gpu < server->gpu_count; gpu++)
        if ((self->gpu_masks[rank] >> gpu & 1) &&
            server_path(server, own, gpu)->class == PATH_NVL &&
            server_nic_distance(server, gpu, nic) < server_nic_distance(server, best, nic))
            best = gpu;
    return best;
}
