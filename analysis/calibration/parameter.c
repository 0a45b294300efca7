#include "analysis/calibration/parameter.h"

#include <math.h>

double parameter_value(const Parameter *self, const Scenario *scenario)
{
    const Value *value = value_at(scenario->resolved, self->key);
    double number = 0;
    return value_is(value, VALUE_SCALAR) && quantity_parse(value->text, self->kind, &number, NULL)
               ? number
               : (double)NAN;
}

const char *parameter_preset(const Parameter *self, const Scenario *scenario)
{
    static const char *const KEYS[] = {[OWNER_SERVER] = "servers.preset",
                                       [OWNER_NIC] = "nic.preset",
                                       [OWNER_SWITCH] = "switch.preset"};
    const Value *preset = value_at(scenario->resolved, KEYS[self->owner]);
    return value_is(preset, VALUE_SCALAR) ? preset->text : scenario_fabric_type(scenario);
}

char *parameter_format(const Parameter *self, double value)
{
    double shown_unit = self->kind == QUANTITY_DATA_RATE ? 8 : 1;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.4g", value / shown_unit);
    double rounded = g_ascii_strtod(digits, NULL) * shown_unit;
    bool is_whole = self->kind != QUANTITY_NUMBER && self->kind != QUANTITY_LENGTH;
    return quantity_format(is_whole ? round(rounded) : rounded, self->kind);
}

char *parameter_assignment(const Parameter *self, double value)
{
    g_autofree char *text = parameter_format(self, value);
    return g_strconcat(self->key, "=", text, NULL);
}

void parameter_try(const Parameter *self, double value, Trial *trial)
{
    g_ptr_array_add(trial->sets, parameter_assignment(self, value));
}
