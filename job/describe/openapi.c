#include "job/describe/describe.h"

#define REFERENCE(path) "{\"$ref\": \"#/components/" path "\"}"

/* The responses that every command can give. The template describes each. */
static const struct failure {
    int status;
    const char *name;
} failures[] = {{400, "BadRequest"},  {401, "Unauthorized"},
                {408, "SlowClient"},  {413, "TooLarge"},
                {415, "NotPerfData"}, {422, "Unusable"},
                {429, "QueueFull"},   {500, "Failed"},
                {503, "Unavailable"}, {0}};

static void print_member(const char *key, const char *text) {
    printf("\"%s\": \"", key);
    print_escaped(text, "\"\\");
    putchar('"');
}

static bool is_parameter(const job_option *option) {
    return option->scope == JOB_ANYONE || option->scope == JOB_QUERY;
}

void openapi_version(void) {
    puts("    \"version\": \"" PD_VERSION "\",");
}

static void print_operation(const char *method, const job_command *command) {
    printf(",\n      \"%s\": {", method);
    print_member("summary", command->help);
    printf(",\n        \"requestBody\": " REFERENCE("requestBodies/Recording"));
    printf(",\n        \"responses\": {\n          \"200\": " REFERENCE("responses/%s"),
           command->name);
    for (const struct failure *failure = failures; failure->name; failure++)
        printf(",\n          \"%d\": " REFERENCE("responses/%s"), failure->status, failure->name);
    printf("}}");
}

void openapi_paths(void) {
    for (pd_command command = 0; command < PD_COMMAND_COUNT; command++) {
        if (!job_is_served(command)) continue;
        printf("    \"/v1/%s\": {\n      \"parameters\": [", job_commands[command].name);
        const char *comma = "";
        for (const job_option *option = job_options; option->name; option++) {
            if (!is_parameter(option) || !job_takes(command, option)) continue;
            printf("%s\n        " REFERENCE("parameters/%s"), comma, option->name);
            comma = ",";
        }
        putchar(']');
        print_operation("post", &job_commands[command]);
        print_operation("put", &job_commands[command]);
        puts("},");
    }
}

static void print_schema(const job_option *option) {
    printf("\"schema\": {\"type\": \"%s\"}, ", option->value_name ? "string" : "boolean");
    if (!option->value_name) printf("\"example\": true, ");
    if (!option->example) return;
    print_member("example", option->example);
    printf(", ");
}

void openapi_parameters(void) {
    const char *comma = "";
    for (const job_option *option = job_options; option->name; option++) {
        if (!is_parameter(option)) continue;
        printf("%s      \"%s\": {\"name\": \"%s\", \"in\": \"query\", ", comma, option->name,
               option->name);
        print_schema(option);
        print_member("description", option->query_help ? option->query_help : option->help);
        putchar('}');
        comma = ",\n";
    }
    putchar('\n');
}

static void print_content(pd_command command) {
    const job_command *row = &job_commands[command];
    if (row->json_schema)
        printf("\"application/json\": {\"schema\": " REFERENCE("schemas/%s") "}, ",
               row->json_schema);
    else if (job_takes(command, job_option_named(job_options, "json")))
        printf("\"%s\": {}, ", job_media_type(command, JOB_JSON));
    const char *type = job_media_type(command, row->format);
    bool is_text = row->format == JOB_TEXT || row->format == JOB_PAGE;
    printf("\"%.*s\": {%s}", (int)strcspn(type, ";"), type,
           is_text ? "\"schema\": {\"type\": \"string\"}" : "");
}

void openapi_responses(void) {
    for (pd_command command = 0; command < PD_COMMAND_COUNT; command++) {
        if (!job_is_served(command)) continue;
        printf("      \"%s\": {", job_commands[command].name);
        print_member("description", job_commands[command].help);
        printf(",\n        \"headers\": {\n          \"X-Request-Id\": " REFERENCE(
            "headers/RequestId"));
        printf(",\n          \"Perfdecode-Status\": " REFERENCE("headers/Status"));
        printf(",\n          \"Perfdecode-Problems\": " REFERENCE("headers/Problems"));
        printf("},\n        \"content\": {");
        print_content(command);
        puts("}},");
    }
}
