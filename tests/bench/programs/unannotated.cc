// A file with no annotations, for the plugin's cost at compile time.
#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

std::vector<std::string> commonest_words(const std::string &text) {
    std::map<std::string, int> counts;
    std::istringstream words(text);
    for (std::string word; words >> word;)
        counts[word]++;
    std::vector<std::string> sorted;
    sorted.reserve(counts.size());
    for (const auto &entry : counts)
        sorted.push_back(entry.first);
    std::stable_sort(sorted.begin(), sorted.end(), [&](const std::string &a, const std::string &b) {
        return counts[a] > counts[b];
    });
    return sorted;
}
