// Spends its time in templates, lambdas, operators and libstdc++.
#include <algorithm>
#include <ctime>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {
struct Word {
    std::string text;
    bool operator<(const Word &other) const {
        return text < other.text;
    }
};
} // namespace

namespace counting {
template <typename Key> std::size_t distinct(const std::vector<Key> &keys) {
    std::map<Key, int> counts;
    std::for_each(keys.begin(), keys.end(), [&](const Key &key) { counts[key]++; });
    return counts.size();
}
} // namespace counting

int main() {
    std::size_t total = 0;
    while (std::clock() < CLOCKS_PER_SEC / 3) {
        std::vector<Word> words;
        for (int i = 0; i < 500; i++) {
            std::ostringstream text;
            text << i * 7919 % 301;
            words.push_back({text.str()});
        }
        std::sort(words.begin(), words.end());
        total += counting::distinct(words);
    }
    return total == 0;
}
