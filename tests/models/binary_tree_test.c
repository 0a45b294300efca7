#include "models/collectives/binary_tree.h"

#include "tests/support/test.h"

static void check_tree(int32_t count, bool second, const TreeNode *expected)
{
    for (int32_t node = 0; node < count; node++) {
        TreeNode got = binary_tree_node(count, node, second);
        CHECK_EQUAL(got.parent, expected[node].parent);
        CHECK_EQUAL(got.low_child, expected[node].low_child);
        CHECK_EQUAL(got.high_child, expected[node].high_child);
    }
}

/* Worked by hand from NCCL's rules, for an even and an odd count. */
TEST(trees_of_four_and_five_nodes)
{
    check_tree(4, false, (TreeNode[]){{-1, -1, 2}, {2, -1, -1}, {0, 1, 3}, {2, -1, -1}});
    check_tree(4, true, (TreeNode[]){{1, -1, -1}, {3, 2, 0}, {1, -1, -1}, {-1, -1, 1}});
    check_tree(5, false,
               (TreeNode[]){{-1, -1, 4}, {2, -1, -1}, {4, 1, 3}, {2, -1, -1}, {0, 2, -1}});
    check_tree(5, true, (TreeNode[]){{1, 3, -1}, {-1, -1, 0}, {3, -1, -1}, {0, 2, 4}, {3, -1, -1}});
}

static bool has_children(TreeNode node)
{
    return node.low_child >= 0 || node.high_child >= 0;
}

TEST(parents_and_children_agree_and_no_node_is_inside_both_trees)
{
    for (int32_t count = 1; count <= 300; count++) {
        for (int32_t node = 0; node < count; node++) {
            TreeNode trees[] = {binary_tree_node(count, node, false),
                                binary_tree_node(count, node, true)};
            CHECK(!has_children(trees[0]) || !has_children(trees[1]) || (node == 0 && count % 2));
            for (int second = 0; second < 2; second++) {
                if (trees[second].parent < 0)
                    continue;
                TreeNode parent = binary_tree_node(count, trees[second].parent, second);
                CHECK(parent.low_child == node || parent.high_child == node);
            }
        }
    }
}
