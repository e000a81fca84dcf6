// The program that the recorder's tests run: `subject CASE FOLDER`. Its buffer has a fixed address.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define BUFFER ((char *)0x200000000)
#define BYTES (256 << 10)
#define PAGE 4096
#define RW (PROT_READ | PROT_WRITE)
#define CHECK(condition) ((condition) ? (void)0 : _exit(99))

// Leaves a word that a test can find.
static void mark(void *place, uint64_t number) { *(volatile uint64_t *)place = 0x6d61726b00000000 + number; }

static char *map(char *place, size_t bytes, int file) {
    int flags = (place ? MAP_FIXED : 0) | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    char *start = mmap(place, bytes, RW, flags, file, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

static char *marked_page(uint64_t number, int file) {
    char *page = map(NULL, PAGE, file);
    mark(page, number);
    return page;
}

static void passes(void) {
    for (uint64_t pass = 1; pass <= 3; pass++)
        for (uint64_t i = 0; i < BYTES / 8; i++) ((volatile uint64_t *)BUFFER)[i] = pass << 32 | i;
}

// Loads and stores whose order a test can repeat. The loop touches nothing else but its own code.
static void wander(void) {
    for (uint64_t i = 0, x = 1; i < 100000; i++) {
        x = x * 6364136223846793005 + 1442695040888963407;
        volatile char *at = BUFFER + (x >> 48);
        if (x >> 40 & 1) *at = 1; else *at;
    }
}

static void *scatter(void *seed) {
    uint64_t x = (uint64_t)seed;
    for (int i = 0; i < 20000; i++) {
        x = x * 6364136223846793005 + 1442695040888963407;
        char *at = BUFFER + (x >> 33) % (BYTES - 512);
        uint64_t *word = (uint64_t *)((uintptr_t)at & ~7UL), expected = *word;
        switch (i % 7) {
        case 0: *at = x >> 20; break;
        case 1: memcpy(at, &x, 8); break;
        case 2: memset(at, x >> 20, x >> 56); break;
        case 3: memmove(at, BUFFER + i, x >> 55); break;
        case 4: __atomic_fetch_add(word, x, __ATOMIC_SEQ_CST); break;
        case 5: __atomic_compare_exchange_n(word, &expected, x, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); break;
        case 6: *(volatile long double *)((uintptr_t)at & ~15UL) = x; break;
        }
    }
    return NULL;
}

static void dump(void) {
    pthread_t other;
    CHECK(read(open("input", O_RDONLY), BUFFER + 3, BYTES / 2) == BYTES / 2);
    pthread_create(&other, NULL, scatter, (void *)1);
    scatter((void *)2);
    pthread_join(other, NULL);
    CHECK(read(open("input", O_RDONLY), BUFFER + BYTES / 2 + 5, 9999) == 9999);
    CHECK(write(creat("dump", 0600), BUFFER, BYTES) == BYTES);
}

static void unprotect(int signal) { mprotect(BUFFER, PAGE, RW); }

// A store that faults, and succeeds once the handler has opened its page.
static void retry(void) {
    CHECK(mmap(BUFFER, PAGE, PROT_NONE, MAP_FIXED | MAP_PRIVATE, open("input", O_RDONLY), 0) == BUFFER);
    signal(SIGSEGV, unprotect);
    mark(BUFFER, 1);
}

static void vanishing(void) {
    munmap(marked_page(1, -1), PAGE);
    CHECK(mremap(marked_page(2, -1), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, marked_page(3, -1)) != MAP_FAILED);
    mark((char *)sbrk(2 * PAGE) + PAGE, 4);
    sbrk(-2 * PAGE);
    map(marked_page(5, -1), PAGE, -1);
    madvise(marked_page(6, -1), PAGE, MADV_DONTNEED);
    mprotect(marked_page(7, -1), PAGE, PROT_NONE);
    int shared = shmget(IPC_PRIVATE, PAGE, 0600), file = open("input", O_RDWR);
    char *attached = shmat(shared, NULL, 0);
    shmctl(shared, IPC_RMID, NULL);
    mark(attached, 8);
    shmdt(attached);
    marked_page(9, file);
    CHECK(ftruncate(file, 0) == 0 && ftruncate(file, PAGE) == 0);
    marked_page(10, file);
    open("input", O_WRONLY | O_TRUNC);
    marked_page(11, -1);
    for (int descriptor = 0; descriptor < sysconf(_SC_OPEN_MAX) && descriptor < 1 << 16; descriptor++) close(descriptor);
    marked_page(12, -1);
}

static void *second_thread(void *unused) {
    mark(BUFFER, 3);
    mark((char *)__builtin_alloca(16384) + 64, 4);
    return NULL;
}

static long initialised[64] = {1};

static void places(void) {
    pthread_t other;
    mark((char *)malloc(1000) + 512, 1);
    mark((char *)__builtin_alloca(2 << 20) + PAGE, 2);
    // The last writer of a line is the one that counts.
    mark(BUFFER + 8, 7);
    pthread_create(&other, NULL, second_thread, NULL);
    pthread_join(other, NULL);
    mark(&initialised[32], 5);
    if (fork() == 0) mark(BUFFER + PAGE, 6), _exit(0);
    wait(NULL);
}

int main(int count, char **arguments) {
    CHECK(chdir(arguments[2]) == 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    map(BUFFER, BYTES, -1);
#define CASE(name) if (!strcmp(arguments[1], name))
    CASE("passes") passes();
    CASE("wander") wander();
    CASE("dump") dump();
    CASE("read") CHECK(read(open("input", O_RDONLY), BUFFER, BYTES) == BYTES);
    CASE("file") mark(map(BUFFER, PAGE, open("input", O_RDWR)), 1);
    CASE("retry") retry();
    CASE("vanishing") vanishing();
    CASE("crash") mark(BUFFER, 1), mark(NULL, 2);
    CASE("exec") mark(BUFFER, 1), execl("/none", "", NULL), execl(arguments[0], "", "passes", ".", NULL);
    CASE("places") places();
    CASE("status") return 42;
    return 0;
}
