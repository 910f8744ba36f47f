#include <errno.h>
#include <setjmp.h>
#include <stdint.h>

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef float f32;
typedef double f64;

typedef void *Pointer;
typedef struct { Pointer data; u64 len; } Row;
typedef struct { void *data; u64 len, dim[3], stride[3]; } View;
typedef struct { u64 site, subscript, limit, counter, stored, scalars, error; } Report;
typedef void Entry(const i64 *params, const i64 *scalars, const View *arrays);

static Report report;
static jmp_buf escape;

// LLVM drops stores through `restrict` pointers before a call that neither returns nor unwinds. Behind this
// pointer, and with -fexceptions, `longjmp` might unwind.
static void (*volatile jump)(jmp_buf, int) = longjmp;

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SWAP(a, b) ({ __auto_type old = a; a = b; b = old; })
#define MEMSET __builtin_memset
#define MEMCPY __builtin_memcpy
#define MEMMOVE __builtin_memmove
#define CHECKED(op, T, a, b) ({ T r; if (__builtin_##op##_overflow(a, b, &r)) fail(-1, 0, 0, 0); r; })
#define DEAD_END __attribute__((noreturn, noinline, cold)) static void

DEAD_END fail(u64 site, u64 subscript, u64 limit, u64 counter) {
  report.site = site, report.subscript = subscript, report.limit = limit, report.counter = counter;
  jump(escape, 1);
  __builtin_unreachable();
}

DEAD_END fail_odd(u64 site, u64 subscript, u64 limit, u64 counter) { fail(~site, subscript, limit, counter); }

static void observe(u64 bits) { report.scalars = report.scalars * 31 + bits; }

// A NaN's sign and payload are open.
static void observe_float(f64 value) { observe(value == value ? (union { f64 f; u64 u; }){value}.u : 1); }

// The optimiser can assume nothing of a weak definition.
__attribute__((weak)) void opaque(u64 bits) { observe(bits); }
__attribute__((weak)) void opaque_float(f64 value) { observe_float(value); }

void run(Entry *entry, const i64 *params, const i64 *scalars, const View *arrays, Report *out) {
  report = (Report){0};
  errno = EINTR;
  if (!setjmp(escape)) entry(params, scalars, arrays);
  report.error = errno;
  *out = report;
}
