#include "sim/base/setting.h"

#include <string.h>

const Setting *setting_at(const SettingTable *table, size_t index)
{
    for (; table; table = table->base)
        for (const Setting *row = table->rows; row->key; row++)
            if (index-- == 0)
                return row;
    return NULL;
}

const Setting *setting_find(const SettingTable *table, const char *key)
{
    for (; table; table = table->base)
        for (const Setting *row = table->rows; row->key; row++)
            if (strcmp(row->key, key) == 0)
                return row;
    return NULL;
}
