#include <math.h>
#include <stdint.h>
#include <string.h>

#include "report/answers/round.h"
#include "report/mcp/tools.h"

static const struct parameter common[] = {
    {.name = "trace",
     .type = JSON_STRING,
     .help = "A .jsonl trace, an output folder, or a running process's pid. By default the one "
             "that the server was started with, or else heaptag.out."},
    {.name = "pid",
     .type = JSON_INTEGER,
     .help = "Only this process. By default an answer about a folder or a master has all of its "
             "processes together under `merged`, and one of them beside that.",
     .least = 1,
     .most = INT32_MAX},
    {.name = "program",
     .type = JSON_STRING,
     .help = "Only the processes whose program matches this glob."},
    {0}};

static bool has_zero_byte(const json_t *value) {
    return json_is_string(value) && strlen(json_string_value(value)) != json_string_length(value);
}

const char *text_member(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    const char *text = json_string_value(value) ?: "";
    return has_zero_byte(value) ? name_printf("%s\\u0000...", text) : name_of(text);
}

static const char *type_word(json_type type) {
    if (type == JSON_TRUE) return "boolean";
    return type == JSON_STRING ? "string" : "integer";
}

static void add_parameters(json_t *properties, const struct parameter *parameter) {
    for (; parameter->name; parameter++) {
        json_t *schema = json_pack("{ss ss}", "type", type_word(parameter->type), "description",
                                   parameter->help);
        if (parameter->or_label)
            json_object_set_new(schema, "type", json_pack("[ss]", "integer", "string"));
        if (parameter->type == JSON_INTEGER)
            json_object_set_new(schema, "minimum", json_integer(parameter->least));
        if (parameter->most) json_object_set_new(schema, "maximum", json_integer(parameter->most));
        if (parameter->choices) json_object_set_new(schema, "enum", json_array());
        for (const char *const *choice = parameter->choices; choice && *choice; choice++)
            json_array_append_new(json_object_get(schema, "enum"), json_string(*choice));
        json_object_set_new(properties, parameter->name, schema);
    }
}

static json_t *output_schema(const struct tool *tool) {
    json_t *limit =
        json_pack("{ss s{s{ss} s{ss}} s[ss]}", "type", "object", "properties", "code", "type",
                  "string", "text", "type", "string", "required", "code", "text");
    json_t *properties =
        json_pack("{s{ss ss so}}", "limits", "type", "array", "description",
                  "What limits this answer. Read it before trusting a figure.", "items", limit);
    json_t *required = json_pack("[s]", "limits");
    for (const struct output_key *key = tool->outputs; key->name; key++) {
        json_t *schema = json_pack("{ss ss}", "type", key->type, "description", key->help);
        if (strcmp(key->type, "array") == 0)
            json_object_set_new(schema, "items", json_pack("{ss}", "type", "object"));
        json_object_set_new(properties, key->name, schema);
        json_array_append_new(required, json_string(key->name));
    }
    if (tool->of_subject)
        json_object_set_new(properties, "merged",
                            json_pack("{ss ss}", "type", "object", "description",
                                      "Where there are several processes, the same keys for all of "
                                      "them together. Read it first. What ended processes held is "
                                      "left_bytes, and not live_bytes."));
    return json_pack("{ss so so}", "type", "object", "properties", properties, "required",
                     required);
}

json_t *tool_json(const struct tool *tool) {
    json_t *properties = json_object();
    add_parameters(properties, common);
    add_parameters(properties, tool->parameters);
    return json_pack("{ss ss ss s{ss so sb} so s{sb sb sb}}", "name", tool->name, "title",
                     tool->title, "description", tool->description, "inputSchema", "type", "object",
                     "properties", properties, "additionalProperties", false, "outputSchema",
                     output_schema(tool), "annotations", "readOnlyHint", !tool->writes,
                     "destructiveHint", false, "openWorldHint", false);
}

static const struct parameter *find_parameter(const struct parameter *parameter, const char *name) {
    while (parameter->name && strcmp(parameter->name, name) != 0) parameter++;
    return parameter->name ? parameter : NULL;
}

static bool fits(const struct parameter *parameter, const json_t *value, struct failure *failure) {
    const char *name = parameter->name;
    if (has_zero_byte(value)) return fail(failure, "`%s` must not hold a zero byte", name);
    if (parameter->or_label && json_is_string(value) && is_label(json_string_value(value)))
        return true;
    if ((json_is_boolean(value) ? JSON_TRUE : json_typeof(value)) != parameter->type)
        return fail(failure, "`%s` must be of type %s", name, type_word(parameter->type));
    json_int_t number = json_integer_value(value);
    if (number < parameter->least)
        return fail(failure, "`%s` must be at least %lld", name, parameter->least);
    if (parameter->most && number > parameter->most)
        return fail(failure, "`%s` must be at most %lld", name, parameter->most);
    const char *list = "";
    for (const char *const *choice = parameter->choices; choice && *choice; choice++) {
        if (strcmp(*choice, json_string_value(value)) == 0) return true;
        list = name_printf("%s%s%s", list, *list ? ", " : "", *choice);
    }
    return !parameter->choices || fail(failure, "`%s` must be one of %s", name, list);
}

bool tool_accepts(const struct tool *tool, json_t *arguments, struct failure *failure) {
    const char *name;
    json_t *value;
    json_object_foreach(arguments, name, value) {
        const struct parameter *parameter = find_parameter(common, name);
        if (!parameter) parameter = find_parameter(tool->parameters, name);
        if (!parameter) return fail(failure, "%s has no argument `%s`", tool->name, name);
        /* To JSON Schema, 2.0 is an integer. */
        double real = json_real_value(value);
        if (json_is_real(value) && real == floor(real)) {
            value = json_integer((json_int_t)fmax(-0x1p62, fmin(real, 0x1p62)));
            json_object_iter_set_new(arguments, json_object_key_to_iter(name), value);
        }
        if (!json_is_null(value) && !fits(parameter, value, failure)) return false;
    }
    return true;
}
