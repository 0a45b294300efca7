/* The MTUs, VLANs and bonds of a netplan file. */
#include "scenarios/import/config_qos.h"
#include "scenarios/import/config_tree.h"

enum {
    ETHERNET_MTU = 1500
};

static bool recognise(const char *text)
{
    return text_has_line(text, "^ *+network:") && !text_has_line(text, "\\A#!|<<");
}

static int64_t mtu_of(const ConfigPort *port)
{
    int64_t mtu = ETHERNET_MTU;
    config_number(port->values[KEY_MTU].text, 0, INT32_MAX, &mtu);
    return mtu;
}

static void read_mtu(ConfigTree *tree, ConfigPort *port, const Value *interface)
{
    int64_t mtu = 0;
    if (tree_number(tree, interface, "mtu", 352, 65535, &mtu))
        config_set(tree->file, port, KEY_MTU, tree_line(interface, "mtu"), "%d", (int)mtu);
}

static void read_ethernet(ConfigTree *tree, const Value *name, const Value *interface)
{
    read_mtu(tree, config_port(tree->file, name->text), interface);
}

/* A bond gives its members its MTU, and stands for them. */
static void read_bond(ConfigTree *tree, const Value *name, const Value *interface)
{
    ConfigPort *bond = config_port(tree->file, name->text);
    read_mtu(tree, bond, interface);
    const Value *list = value_get(interface, "interfaces");
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    tree_mark(tree, list);
    for (uint32_t i = 0; value_is(list, VALUE_LIST) && i < list->count; i++) {
        const char *member = list->entries[i].value->text;
        if (!member)
            continue;
        g_ptr_array_add(members, (void *)member);
        ConfigPort *port = config_port(tree->file, member);
        port->state = bond;
        if (!bond->values[KEY_MTU].text)
            bond->values[KEY_MTU] = port->values[KEY_MTU];
    }
    const Value *parameters = tree_map(tree, interface, "parameters");
    config_set_bond(tree->file, bond, name->origin.line, tree_text(tree, parameters, "mode"),
                    tree_text(tree, parameters, "transmit-hash-policy"), members);
}

static void read_vlan(ConfigTree *tree, const Value *name, const Value *interface)
{
    const char *link = tree_text(tree, interface, "link");
    int64_t id = 0;
    if (!tree_number(tree, interface, "id", 0, 4094, &id) || !link) {
        tree_fail(tree, name, "a VLAN needs an 'id' and a 'link'; give the whole file");
        return;
    }
    ConfigPort *port = config_port(tree->file, link);
    if (port->values[KEY_VLAN].text) {
        config_skip(tree->file, name->origin.line,
                    "only the first VLAN of an interface is imported");
        return;
    }
    config_set(tree->file, port, KEY_VLAN, tree_line(interface, "id"), "%d", (int)id);
    ConfigPort vlan = {.name = name->text};
    read_mtu(tree, &vlan, interface);
    config_take_vlan_mtu(tree->file, port, &vlan);
}

static void read_each(ConfigTree *tree, const Value *interfaces,
                      void (*read)(ConfigTree *, const Value *, const Value *))
{
    for (uint32_t i = 0; interfaces && i < interfaces->count; i++) {
        const Value *name = interfaces->entries[i].key;
        read(tree, name, tree_map(tree, interfaces, name->text));
    }
}

/* Where some interfaces have jumbo frames, the others are taken to be for management. */
static void pick_fabric(ConfigFile *file)
{
    bool jumbo = false;
    for (guint i = 0; i < file->ports->len; i++) {
        ConfigPort *port = file->ports->pdata[i];
        if (port->state) {
            port->values[KEY_MTU] = (ConfigValue){0};
            continue;
        }
        config_default(port, KEY_MTU, "1500");
        port->in_fabric = mtu_of(port) > ETHERNET_MTU;
        jumbo |= port->in_fabric;
    }
    for (guint i = 0; i < file->ports->len; i++) {
        ConfigPort *port = file->ports->pdata[i];
        port->in_fabric |= !jumbo && !port->state;
        if (port->in_fabric) {
            config_default(port, KEY_VLAN, "off");
            config_default(port, KEY_BOND, "off");
        }
    }
}

static bool read_netplan(Import *import, const char *text, GError **error)
{
    ConfigTree tree;
    if (!config_tree_begin(&tree, import, CONFIG_NIC, text, error))
        return false;
    const Value *network = tree_map(&tree, tree.root, "network");
    read_each(&tree, tree_map(&tree, network, "ethernets"), read_ethernet);
    read_each(&tree, tree_map(&tree, network, "bonds"), read_bond);
    read_each(&tree, tree_map(&tree, network, "vlans"), read_vlan);
    if (tree.file->ports->len == 0)
        tree_fail(&tree, tree.root, "this has no ethernets, bonds or vlans; give the whole file");
    pick_fabric(tree.file);
    if (!config_tree_finish(&tree, error))
        return false;
    /* Another of the host's files may add either. */
    for (ConfigKey key = KEY_VLAN; key <= KEY_BOND; key++)
        if (tree.file->values[key].strength == STRENGTH_FACTORY)
            tree.file->values[key] = (ConfigValue){0};
    return true;
}

const Importer NETPLAN_IMPORTER = {"netplan", recognise, read_netplan};
