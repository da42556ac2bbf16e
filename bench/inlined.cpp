// Spends the given number of seconds in the standard library's templates, where the compiler
// inlines nearly every frame.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <unordered_set>

static std::vector<std::string> make_keys(std::mt19937_64 &random) {
    std::vector<std::string> keys(2000);
    std::generate(keys.begin(), keys.end(), [&] {
        std::ostringstream key;
        key << std::hex << random();
        return key.str();
    });
    std::sort(keys.begin(), keys.end());
    return keys;
}

static size_t count_matches(const std::vector<std::string> &keys, const std::regex &pattern) {
    std::map<std::string, size_t> by_prefix;
    std::unordered_set<std::string> seen;
    for (const std::string &key : keys)
        if (seen.insert(key).second) by_prefix[key.substr(0, 3)] += std::regex_search(key, pattern);
    return by_prefix.size();
}

int main(int count, char **arguments) {
    using clock = std::chrono::steady_clock;
    if (count != 2) return 2;
    auto end = clock::now() + std::chrono::duration<double>(std::atof(arguments[1]));
    std::mt19937_64 random(1);
    const std::regex pattern("([0-9]+)([a-f]+)[0-9]*");
    size_t found = 0;
    while (clock::now() < end) found += count_matches(make_keys(random), pattern);
    return found == 0;
}
