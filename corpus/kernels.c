/* Small programs with the data of 32-bit firmware and of numerical codes. Usage: kernels NAME */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t state = 1;

static uint32_t draw(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static double noise(void) { return (draw() % 2001 + draw() % 2001) / 2000.0 - 1; }

/* A router's table of flows: each packet updates a few counters. */
static double flows(void) {
    enum { FLOWS = 8192 };
    static struct { uint32_t source, target, packets, bytes, first, last; uint16_t ports[2], flags, hops; } table[FLOWS];
    uint32_t now = 0;
    for (int packet = 0; packet < 400000; packet++) {
        uint32_t flow = draw() % (1 + draw() % 12000), key = flow * 2654435761u;
        __typeof__(&table[0]) entry = &table[key >> 19];
        now += draw() % 200;
        if (entry->source != (0xc0a80000 | flow)) {
            *entry = (__typeof__(*entry)){0xc0a80000 | flow, 0x0a000000 | key >> 26, 0, 0, now, 0,
                                          {32768 + key % 28000, flow % 3 ? 443 : 53}, 2, 64};
        }
        entry->packets++;
        entry->bytes += draw() % 2 ? 1500 : 40 + draw() % 600;
        entry->last = now;
    }
    return table[1].bytes;
}

/* A ring of sensor records. */
static double logger(void) {
    enum { RECORDS = 20000 };
    static struct { uint32_t time; int16_t motion[6]; float celsius; uint32_t pascal; uint16_t millivolts, status; } ring[RECORDS];
    for (int tick = 0; tick < 400000; tick++) {
        __typeof__(&ring[0]) record = &ring[tick % RECORDS];
        record->time = 1000000 + 10 * tick + draw() % 2;
        for (int axis = 0; axis < 6; axis++) {
            record->motion[axis] = (axis == 2) * 4096 + 600 * sin(tick * 0.01 * (axis + 1)) + 12 * noise();
        }
        record->celsius = roundf(16 * (21 + 3 * sin(tick * 1e-4) + 0.1 * noise())) / 16;
        record->pascal = 101325 + 9 * noise();
        record->millivolts = 4100 - tick / 900;
        record->status = draw() % 500 ? 1 : 9;
    }
    return ring[1].pascal;
}

/* Shortest paths on a grid, with a binary heap of 32-bit keys. */
static double paths(void) {
    enum { SIDE = 500, NODES = SIDE * SIDE };
    static uint32_t distance[NODES], parent[NODES];
    static struct { uint32_t key, node; } heap[NODES];
    memset(distance, 0xff, sizeof distance);
    uint32_t size = 1;
    heap[1].node = NODES / 2 + SIDE / 2;
    distance[heap[1].node] = 0;
    while (size) {
        __typeof__(heap[0]) top = heap[1], last = heap[size--];
        uint32_t hole = 1;
        for (uint32_t child; (child = 2 * hole) <= size; hole = child) {
            child += child < size && heap[child + 1].key < heap[child].key;
            if (heap[child].key >= last.key) break;
            heap[hole] = heap[child];
        }
        heap[hole] = last;
        for (int way = 0; way < 4; way++) {
            uint32_t next = top.node + (int[]){1, -1, SIDE, -SIDE}[way], key = top.key + 1 + draw() % 100;
            if (next >= NODES || key >= distance[next]) continue;
            distance[next] = key;
            parent[next] = top.node;
            for (hole = ++size; hole > 1 && heap[hole / 2].key > key; hole /= 2) heap[hole] = heap[hole / 2];
            heap[hole] = (__typeof__(top)){key, next};
        }
    }
    return distance[0] + parent[0];
}

/* A histogram: each event adds one to a counter. */
static double tallies(void) {
    static uint32_t counts[1 << 16];
    for (int event = 0; event < 400000; event++) counts[(draw() % 32768 + draw() % 32768)]++;
    return counts[1 << 15];
}

/* Heat spreading through a plate, in single precision. */
static double heat(void) {
    enum { SIDE = 400 };
    static float plate[2][SIDE][SIDE];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) plate[0][y][x] = 20 + 15 * sin(x * 0.05) * cos(y * 0.03) + noise();
    for (int step = 0; step < 20; step++) {
        float(*from)[SIDE] = plate[step % 2], (*to)[SIDE] = plate[1 - step % 2];
        for (int y = 1; y < SIDE - 1; y++)
            for (int x = 1; x < SIDE - 1; x++)
                to[y][x] = (from[y][x] + from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]) / 5;
    }
    return plate[0][9][9];
}

/* Particles in a well, in double precision. */
static double particles(void) {
    enum { COUNT = 20000 };
    static struct { double place[3], speed[3], mass; int64_t cell; } all[COUNT];
    for (int step = 0; step < 10; step++) {
        for (int i = 0; i < COUNT; i++) {
            for (int axis = 0; axis < 3; axis++) {
                if (!step) all[i].place[axis] = 50 * noise(), all[i].mass = 1 + i % 3;
                all[i].speed[axis] -= 0.001 * all[i].place[axis] / all[i].mass;
                all[i].place[axis] += 0.01 * all[i].speed[axis];
            }
            all[i].cell = all[i].place[0] + 64;
        }
    }
    return all[1].place[0];
}

int main(int count, char **arguments) {
    const struct { const char *name; double (*run)(void); } kernels[] = {
        {"flows", flows}, {"logger", logger}, {"paths", paths},
        {"tallies", tallies}, {"heat", heat}, {"particles", particles},
    };
    for (size_t i = 0; count == 2 && i < sizeof kernels / sizeof *kernels; i++) {
        if (!strcmp(arguments[1], kernels[i].name)) return printf("%g\n", kernels[i].run()) < 0;
    }
    return 2;
}
