#include "service/order.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LABEL = 255, MAX_QUOTED_NAME = 32 };

static bool add_word(decode_order *order, pd_bytes word) {
    if (word.size >= MAX_ORDER_WORDS - order->size) return false;
    if (word.size > 0) {
        if (memchr(word.data, '\0', word.size)) return false;
        memcpy(order->words + order->size, word.data, word.size);
    }
    order->size += (uint32_t)word.size;
    order->words[order->size++] = '\0';
    return true;
}

bool order_add(decode_order *order, pd_bytes name, pd_bytes value) {
    return add_word(order, name) && add_word(order, value);
}

/* NULL if no whole word is left. */
static const char *take_word(const decode_order *order, size_t *at) {
    const char *word = order->words + *at;
    const char *end = memchr(word, '\0', order->size - *at);
    if (!end) return NULL;
    *at += (size_t)(end - word) + 1;
    return word;
}

static const char *set_parameter(sandbox_settings *settings, const char *name, const char *value) {
    if (strcmp(name, "name") == 0) {
        if (!*value || strlen(value) > MAX_LABEL) return "needs 1 to 255 bytes";
        snprintf(settings->job.input_name, sizeof settings->job.input_name, "%s", value);
        return NULL;
    }
    const sandbox_option *option = sandbox_option_named(name);
    if (!option) return "is unknown";
    if (option->is_limit) return "is a limit, which only the service's operator can set";
    return sandbox_set_option(settings, option, value);
}

static void start_settings(sandbox_settings *settings, pd_command command,
                           const service_config *config) {
    sandbox_default_settings(settings, command, "-");
    settings->job.json = sandbox_gives_verdict(command) || command == PD_COMMAND_REPORT;
    settings->job.options.limits.max_memory = config->max_memory;
    settings->max_time_ms = config->max_time;
    settings->max_output = config->max_output;
    settings->max_spool = 0; /* an upload can seek, and the service counts all spool space itself */
    if (config->max_expansion) {
        sandbox_set_option(settings, sandbox_option_named("max-expansion"), config->max_expansion);
    }
}

bool order_settle(const decode_order *order, const service_config *config,
                  sandbox_settings *settings, text *complaint) {
    if (order->command >= PD_COMMAND_COUNT || order->size > MAX_ORDER_WORDS) {
        text_add(complaint, "the request is malformed");
        return false;
    }
    start_settings(settings, (pd_command)order->command, config);
    for (size_t at = 0; at < order->size;) {
        const char *name = take_word(order, &at);
        const char *value = take_word(order, &at);
        const char *fault = value ? set_parameter(settings, name, value) : "is cut short";
        if (!fault) continue;
        size_t plain = name ? strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") : 0;
        if (plain > 0 && plain <= MAX_QUOTED_NAME && !name[plain]) {
            text_add(complaint, "the parameter '%s' %s", name, fault);
        } else {
            text_add(complaint, "a parameter %s", fault);
        }
        return false;
    }
    return true;
}
