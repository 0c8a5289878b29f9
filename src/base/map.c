#include "base/map.h"

#include <string.h>

typedef struct MapEntry {
    Bytes key;
    uint64_t hash; // never 0 in a used entry
    void *value;
} MapEntry;

static uint64_t mixed(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

// A key may be a layer's weights. Separate lanes do not wait for each other's multiplies.
static uint64_t hash_of(Bytes key) {
    enum { LANES = 4 };
    uint64_t lanes[LANES] = {0}, words[LANES], hash = key.size;
    size_t at = 0;
    for (; at + sizeof words <= key.size; at += sizeof words) {
        memcpy(words, key.data + at, sizeof words);
        for (int i = 0; i < LANES; i++) lanes[i] = mixed(lanes[i], words[i]);
    }
    memset(words, 0, sizeof words);
    if (at < key.size) memcpy(words, key.data + at, key.size - at);
    for (int i = 0; i < LANES; i++) hash = mixed(hash, mixed(lanes[i], words[i]));
    return hash | UINT64_C(1) << 63;
}

static bool same_bytes(Bytes a, Bytes b) {
    return a.size == b.size && (a.data == b.data || !a.size || !memcmp(a.data, b.data, a.size));
}

static MapEntry *find(const Map *map, Bytes key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->hash || (entry->hash == hash && same_bytes(entry->key, key))) return entry;
    }
}

static void grow(Map *map) {
    Map grown = {map->pool, NULL, map->count, MAX(2 * map->capacity, 16)};
    grown.entries = NEW_ARRAY(map->pool, MapEntry, grown.capacity);
    for (size_t i = 0; i < map->capacity; i++) {
        MapEntry entry = map->entries[i];
        if (entry.hash) *find(&grown, entry.key, entry.hash) = entry;
    }
    *map = grown;
}

void *map_get_bytes(const Map *map, Bytes key) {
    return map->count ? find(map, key, hash_of(key))->value : NULL;
}

void map_put_bytes(Map *map, Bytes key, void *value) {
    if (2 * map->count >= map->capacity) grow(map);
    uint64_t hash = hash_of(key);
    MapEntry *entry = find(map, key, hash);
    map->count += !entry->hash;
    *entry = (MapEntry){key, hash, value};
}

void *map_get(const Map *map, const char *key) {
    return map_get_bytes(map, (Bytes){(const uint8_t *)key, strlen(key)});
}

void map_put(Map *map, const char *key, void *value) {
    map_put_bytes(map, (Bytes){(const uint8_t *)key, strlen(key)}, value);
}

void map_put_words(Map *map, const char *keys, void *value) {
    for (size_t length; (length = strcspn(keys += strspn(keys, " "), " ")); keys += length)
        map_put_bytes(map, (Bytes){(const uint8_t *)keys, length}, value);
}
