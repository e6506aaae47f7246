// Where the time goes inside regions: counts the words of a made-up text.
//
//     c++ -O2 -g words.cc -lperfregion -o words
//     perfregion run --sample ./words
//     perfregion report -f flamegraph -o words.svg
#include <algorithm>
#include <cstdio>
#include <perfregion/perfregion.h>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

using Words = std::vector<std::string>;
using Counts = std::unordered_map<std::string, int>;

// Set-up, in no region: it gets no samples.
std::string make_text(size_t length) {
    std::minstd_rand random;
    std::string text(length, ' ');
    for (char &letter : text)
        letter = random() % 5 ? static_cast<char>('a' + random() % 12) : ' ';
    return text;
}

Words split(const std::string &text) {
    PERFREGION_SCOPE("split");
    Words words;
    for (size_t start = 0, end; (end = text.find(' ', start)) != text.npos; start = end + 1)
        if (end > start)
            words.push_back(text.substr(start, end - start));
    return words;
}

Counts count(const Words &words) {
    PERFREGION_SCOPE("count");
    Counts counts;
    for (const std::string &word : words)
        counts[word]++;
    return counts;
}

std::string commonest(const Counts &counts) {
    PERFREGION_SCOPE("rank");
    std::vector<std::pair<int, std::string>> ranking;
    for (const auto &entry : counts)
        ranking.emplace_back(entry.second, entry.first);
    std::sort(ranking.begin(), ranking.end());
    return ranking.back().second;
}

int main() {
    const std::string text = make_text(100000);
    std::string word;
    for (int round = 0; round < 200; round++)
        word = commonest(count(split(text)));
    std::printf("the commonest word is \"%s\"\n", word.c_str());
    return 0;
}
