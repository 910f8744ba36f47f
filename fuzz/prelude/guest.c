// Runs one entry under an emulator, on memory that fuzz/src/guest.rs sends, and sends the result back.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct {
  uint64_t address, size, is_writable;
} Region;

typedef void Run(void *entry, void *params, void *scalars, void *views, void *report);

enum { MAX_REGIONS = 256, REPORT_WORDS = 7 };

static void receive(void *data, size_t size) {
  if (fread(data, 1, size, stdin) != size)
    exit(0);
}

static void *receive_list(void) {
  uint64_t size;
  receive(&size, sizeof size);
  void *list = malloc(size + 1);
  receive(list, size);
  return list;
}

// Nothing else is mapped near these addresses, so the pages beside a region are inaccessible.
static void receive_region(Region *region) {
  receive(region, sizeof *region);
  void *pages = (void *)region->address;
  if (mmap(pages, region->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != pages)
    abort();
  receive(pages, region->size);
  if (!region->is_writable)
    mprotect(pages, region->size, PROT_READ);
}

int main(int argc, char **argv) {
  void *program = dlopen(NULL, RTLD_NOW), *entry = dlsym(program, argv[1]);
  Run *run = (Run *)dlsym(program, "run");
  for (;;) {
    void *params = receive_list(), *scalars = receive_list(), *views = receive_list();
    uint64_t count, report[REPORT_WORDS];
    Region regions[MAX_REGIONS];
    receive(&count, sizeof count);
    if (count > MAX_REGIONS)
      abort();
    for (Region *region = regions; region < regions + count; region++)
      receive_region(region);

    run(entry, params, scalars, views, report);

    fwrite(report, sizeof report, 1, stdout);
    for (Region *region = regions; region < regions + count; region++) {
      if (region->is_writable)
        fwrite((void *)region->address, region->size, 1, stdout);
      munmap((void *)region->address, region->size);
    }
    fflush(stdout);
    free(params), free(scalars), free(views);
  }
}
