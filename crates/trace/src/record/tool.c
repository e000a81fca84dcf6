// SPDX-License-Identifier: GPL-2.0-or-later
//
// The Valgrind tool behind `nonvol record`. It passes every access of a program through a
// write-back, write-allocate LRU cache, and sends the misses and write-backs down a pipe.
//
// It links Valgrind's core, and so has a licence of its own: you may redistribute and modify this
// file under the GNU General Public License, version 2 or (at your option) any later version.
// It comes with no warranty.

#include "pub_tool_basics.h"
#include "pub_tool_aspacemgr.h"
#include "pub_tool_hashtable.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_options.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"
#include "valgrind.h"

#if VG_WORDSIZE != 8 || !defined(VG_LITTLEENDIAN)
#error "the recorder needs a 64-bit little-endian machine"
#endif

// The core has these, but its public headers do not.
extern Int VG_(safe_fd)(Int fd);
extern Int VG_(kill)(Int pid, Int signal);
extern Int VG_(sigtimedwait_zero)(const vki_sigset_t *set, vki_siginfo_t *info);

// The linker sends the core's calls here. Symbols are of no use to us, reading them takes most of
// the start-up, and Valgrind gives up on debug formats that are newer than itself.
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_file_v, Int fd) { return 0; }

#define LINE_BITS 6
#define LINE_BYTES 64
#define PAGE_BYTES 4096
#define PAGE_LINES (PAGE_BYTES / LINE_BYTES)

static const HChar *pipe_path;
static Long sets, ways;
static Bool stop_with_recorder;

// ---- The pipe. `wire.rs` reads it. ----

enum { BEGIN, END, READ, WRITE };
enum { STACK, HEAP, FILE_BACKED, ANONYMOUS };

// A WRITE is followed by the line's data and its old data.
typedef struct {
   ULong cycle, address;
   UInt process;
   UShort thread;
   UChar type, kind;
} Header;

static Int pipe_fd = -1;
static UInt process;
// The clock counts instructions, and also the `extra_ticks` that put the kernel's accesses in order.
static ULong clock, extra_ticks;
// The kernel keeps a write of up to PIPE_BUF bytes whole, so processes never mix.
static ULong outbox[4096 / sizeof(ULong)];
static UInt outbox_bytes;

static void recorder_left(void) {
   pipe_fd = -1;
   if (stop_with_recorder) VG_(kill)(VG_(getpid)(), VKI_SIGTERM);
}

static void send_outbox(void) {
   if (pipe_fd >= 0 && outbox_bytes && VG_(write)(pipe_fd, outbox, outbox_bytes) < 0) {
      // Signals are blocked here. Take the SIGPIPE, which is not the program's.
      vki_sigset_t broken_pipe = {{1UL << (VKI_SIGPIPE - 1)}};
      vki_siginfo_t info;
      VG_(sigtimedwait_zero)(&broken_pipe, &info);
      VG_(close)(pipe_fd);
      recorder_left();
   }
   outbox_bytes = 0;
}

static Header *post(UChar type, Addr line, ThreadId thread) {
   UInt bytes = sizeof(Header) + (type == WRITE ? 2 * LINE_BYTES : 0);
   if (outbox_bytes + bytes > sizeof outbox) send_outbox();
   Header *header = (Header *)((UChar *)outbox + outbox_bytes);
   outbox_bytes += bytes;
   *header = (Header){clock - extra_ticks, line, process, thread - 1, type, 0};
   return header;
}

static void announce(UChar type) {
   process = VG_(getpid)();
   post(type, 0, 1);
   send_outbox();
}

// ---- What the memory behind the cache holds, for each page that has been stored to. ----

typedef struct { ULong words[LINE_BYTES / sizeof(ULong)]; } Line;

typedef struct Page {
   struct Page *next;
   UWord number;
   UChar kind;
   // Null while all are zero.
   Line *lines;
} Page;

static VgHashTable *pages;
static Addr heap_start, heap_end;

static Bool is_client(const NSegment *segment) {
   return segment && segment->kind & (SkAnonC | SkFileC | SkShmC);
}

static Bool is_readable(const NSegment *segment) {
   return is_client(segment) && (segment->hasR || segment->hasW);
}

// Whether an access here can succeed. The stack grows into a reservation on demand.
static Bool is_memory(Addr address) {
   const NSegment *segment = VG_(am_find_nsegment)(address);
   if (is_client(segment)) return segment->hasR || segment->hasW || segment->hasX;
   return segment && segment->kind == SkResvn && segment->smode == SmUpper;
}

static UChar kind_of(Addr page, const NSegment *segment) {
   ThreadId thread;
   Addr pointer, top;
   VG_(thread_stack_reset_iter)(&thread);
   while (VG_(thread_stack_next)(&thread, &pointer, &top))
      if (page <= top && top - page < VG_(thread_get_stack_size)(thread)) return STACK;
   if (heap_start < page + PAGE_BYTES && page < heap_end) return HEAP;
   return segment && segment->kind == SkFileC ? FILE_BACKED : ANONYMOUS;
}

static Bool is_zero(const ULong *page) {
   for (UInt i = 0; i < PAGE_BYTES / sizeof *page; i++)
      if (page[i]) return False;
   return True;
}

// Copies a page before the first store to it.
static void remember(UWord number) {
   if (VG_(HT_lookup)(pages, number)) return;
   Addr start = number * PAGE_BYTES;
   const NSegment *segment = VG_(am_find_nsegment)(start);
   Bool is_blank = !is_readable(segment) || is_zero((ULong *)start);
   Page *page = VG_(malloc)("nonvol.page", sizeof *page);
   *page = (Page){NULL, number, kind_of(start, segment), NULL};
   if (!is_blank)
      page->lines = VG_(memcpy)(VG_(malloc)("nonvol.lines", PAGE_BYTES), (void *)start, PAGE_BYTES);
   VG_(HT_add_node)(pages, page);
}

static void free_page(void *page) {
   if (page && ((Page *)page)->lines) VG_(free)(((Page *)page)->lines);
   if (page) VG_(free)(page);
}

// ---- The cache. It holds no data: a dirty line is read from live memory as it leaves. ----

// A tag is a line's address, below the thread that last wrote it, which is 0 if it is clean.
// An empty way is all zeros.
typedef struct { UWord tag; ULong used; } Way;
#define WRITER_SHIFT 48
#define MOST_WAYS 64
#define ADDRESS_MASK ((1UL << WRITER_SHIFT) - 1)
#define LINE_OF(way) ((way).tag & ADDRESS_MASK)
#define WRITER_OF(way) ((way).tag >> WRITER_SHIFT)

static Way *cache;
// The running thread, shifted as in a tag.
static UWord writer = 1UL << WRITER_SHIFT;

// A direct-mapped table of the ways in recent use, where translated code finds nearly every hit and
// stamps it without calling the model. While a way is here, this copy holds its time of use.
// Being static, the table has a short address.
#define MOST_HINTS (1 << 20)
static Way hints[MOST_HINTS];
static UWord hint_count = 1;

static Way *hint_of(Addr line) { return &hints[line >> LINE_BITS & (hint_count - 1)]; }

static Way *set_of(Addr line) { return cache + (line >> LINE_BITS & (sets - 1)) * ways; }

static Way *find(Addr line) {
   for (Way *way = set_of(line), *end = way + ways; way < end; way++)
      if (LINE_OF(*way) == line) return way;
   return NULL;
}

static void write_back(Way way) {
   Addr line = LINE_OF(way);
   Page *page = VG_(HT_lookup)(pages, line / PAGE_BYTES);
   if (!page || !is_readable(VG_(am_find_nsegment)(line))) return;
   if (!page->lines) page->lines = VG_(calloc)("nonvol.lines", PAGE_LINES, LINE_BYTES);
   Line data = *(Line *)line, *stored = &page->lines[line % PAGE_BYTES / LINE_BYTES];
   Header *header = post(WRITE, line, WRITER_OF(way));
   header->kind = page->kind;
   ((Line *)(header + 1))[0] = data;
   ((Line *)(header + 1))[1] = *stored;
   *stored = data;
}

static void evict(Way *way) {
   if (WRITER_OF(*way)) write_back(*way);
   Way *hint = hint_of(LINE_OF(*way));
   if (hint->tag == way->tag) hint->tag = 0;
   *way = (Way){0};
}

// The least recently used way of a set. A way's own time is too early if its hint has a later one,
// so only the way that seems oldest needs a look at its hint.
static Way *oldest(Way *set) {
   for (;;) {
      UWord least = ~0UL;
      for (UWord i = 0; i < ways; i++) least = VG_MIN(least, set[i].used * MOST_WAYS + i);
      Way *way = set + least % MOST_WAYS, *hint = hint_of(LINE_OF(*way));
      if (!way->tag || hint->tag != way->tag || hint->used == way->used) return way;
      way->used = hint->used;
   }
}

static Way *fetch(Addr line) {
   Way *victim = oldest(set_of(line));
   evict(victim);
   post(READ, line, writer >> WRITER_SHIFT);
   *victim = (Way){line, clock};
   return victim;
}

// Gives a line its hint. False if the access will fault.
static __attribute__((noinline)) Bool admit(Addr line, Bool is_store) {
   Way *way = find(line), *hint = hint_of(line);
   if (!way && !is_memory(line)) return False;
   if (!way) way = fetch(line);
   if (is_store && !WRITER_OF(*way)) remember(line / PAGE_BYTES);
   if (is_store) way->tag = line | writer;
   if (LINE_OF(*hint)) find(LINE_OF(*hint))->used = hint->used;
   hint->tag = way->tag;
   return True;
}

static inline Bool touch(Addr line, Bool is_store) {
   Way *hint = hint_of(line);
   Bool is_hit = is_store ? hint->tag == (line | writer) : LINE_OF(*hint) == line;
   if (!is_hit && !admit(line, is_store)) return False;
   hint->used = clock;
   return True;
}

static void on_access(Addr start, SizeT bytes, UWord is_store) {
   for (Addr line = VG_ROUNDDN(start, LINE_BYTES); line < start + bytes; line += LINE_BYTES) {
      clock++, extra_ticks++;
      if (!touch(line, is_store)) return;
   }
}

// Translated code keeps these among the running thread's shadow registers, whose address is short.
typedef struct { ULong clock; UWord writer; } Registers;

static void load_clock(ThreadId thread, ULong blocks) {
   VG_(get_shadow_regs_area)(thread, (UChar *)&clock, 1, offsetof(Registers, clock), sizeof clock);
}

static void store_registers(ThreadId thread) {
   Registers registers = {clock, writer};
   VG_(set_shadow_regs_area)(thread, 1, 0, sizeof registers, (UChar *)&registers);
}

static void on_other(Addr start, SizeT bytes, UWord is_store) {
   load_clock(writer >> WRITER_SHIFT, 0);
   on_access(start, bytes, is_store);
   store_registers(writer >> WRITER_SHIFT);
}

// What is known of a batch when it is translated, in one argument: the number of a line of code or
// 0, and up to three accesses, each with its size less 1 in six bits. Only the last can be a store.
#define BATCH 3
typedef union {
   struct { UWord sizes : BATCH * LINE_BITS, count : 2, has_store : 1, code : WRITER_SHIFT - LINE_BITS; };
   UWord word;
} Shape;

static void on_batch(Shape shape, Addr first, Addr second, Addr third) {
   load_clock(writer >> WRITER_SHIFT, 0);
   if (shape.code) touch((Addr)shape.code << LINE_BITS, False);
   for (UWord left = shape.count, sizes = shape.sizes; left--; sizes >>= LINE_BITS) {
      touch(VG_ROUNDDN(first, LINE_BYTES), shape.has_store && !left);
      touch(VG_ROUNDDN(first + sizes % LINE_BYTES, LINE_BYTES), shape.has_store && !left);
      first = second, second = third;
   }
}

static void clear(void) {
   VG_(memset)(cache, 0, sets * ways * sizeof *cache);
   VG_(memset)(hints, 0, hint_count * sizeof *hints);
   if (pages) VG_(HT_destruct)(pages, free_page);
   pages = VG_(HT_construct)("nonvol.pages");
}

// Writes back and forgets the pages of a range, before they vanish or change unseen.
static void flush(Addr start, SizeT bytes) {
   if (!bytes || start + bytes - 1 < start) return;
   UWord first = start / PAGE_BYTES, count = (start + bytes - 1) / PAGE_BYTES - first + 1;
   for (UWord i = 0; i < count * PAGE_LINES && i < sets; i++) {
      Way *set = set_of(first * PAGE_BYTES + i * LINE_BYTES);
      for (Way *way = set; way < set + ways; way++)
         if (LINE_OF(*way) / PAGE_BYTES - first < count) evict(way);
   }
   if (count <= VG_(HT_count_nodes)(pages)) {
      for (UWord i = 0; i < count; i++) free_page(VG_(HT_remove)(pages, first + i));
      return;
   }
   VG_(HT_ResetIter)(pages);
   for (Page *page; (page = VG_(HT_Next)(pages));) {
      if (page->number - first >= count) continue;
      VG_(HT_remove_at_Iter)(pages);
      free_page(page);
   }
}

static void flush_segments(SegKind kind) {
   Addr one;
   Int count = VG_(am_get_segment_starts)(kind, &one, 1);
   // Allocating may add segments, but none of the client's.
   Int room = count < 0 ? -count : 1;
   Addr *starts = VG_(malloc)("nonvol.segments", room * sizeof *starts);
   count = VG_(am_get_segment_starts)(kind, starts, room);
   for (Int i = 0; i < count; i++) {
      const NSegment *segment = VG_(am_find_nsegment)(starts[i]);
      if (segment->hasW) flush(segment->start, segment->end - segment->start + 1);
   }
   VG_(free)(starts);
}

// ---- Threads, system calls and processes. ----

static void on_thread(ThreadId thread) { writer = (UWord)thread << WRITER_SHIFT; }

static void before_running(ThreadId thread, ULong blocks) {
   on_thread(thread);
   store_registers(thread);
}

static void on_kernel_load(CorePart part, ThreadId thread, const HChar *what, Addr start, SizeT bytes) {
   on_thread(thread);
   if (bytes) on_access(start, bytes, False);
}

static void before_kernel_store(CorePart part, ThreadId thread, const HChar *what, Addr start, SizeT bytes) {
   for (Addr at = VG_ROUNDDN(start, PAGE_BYTES); bytes && at < start + bytes && is_memory(at); at += PAGE_BYTES)
      remember(at / PAGE_BYTES);
}

static void on_kernel_store(CorePart part, ThreadId thread, Addr start, SizeT bytes) {
   on_thread(thread);
   if (bytes) on_access(start, bytes, True);
}

// MADV_DONTNEED, FREE, REMOVE, DONTNEED_LOCKED and GUARD_INSTALL.
static Bool discards(UWord advice) {
   return advice == 4 || advice == 8 || advice == 9 || advice == 24 || advice == 102;
}

static void before_syscall(ThreadId thread, UInt number, UWord *args, UInt count) {
   switch (number) {
   case __NR_munmap: flush(args[0], args[1]); break;
   case __NR_mremap:
      flush(args[0], args[1]);
      if (args[3] & VKI_MREMAP_FIXED) flush(args[4], args[2]);
      break;
   case __NR_brk:
      if (heap_start <= args[0] && args[0] < heap_end) flush(args[0], heap_end - args[0]);
      break;
   case __NR_mmap: if (args[3] & VKI_MAP_FIXED) flush(args[0], args[1]); break;
   case __NR_madvise: if (discards(args[2])) flush(args[0], args[1]); break;
   case __NR_mprotect: if (!(args[2] & VKI_PROT_READ)) flush(args[0], args[1]); break;
   case __NR_shmdt: flush_segments(SkShmC); break;
   // Reading a mapping beyond the new end of its file would crash us.
#ifdef __NR_open
   case __NR_open: if (args[1] & VKI_O_TRUNC) flush_segments(SkFileC); break;
   case __NR_creat:
#endif
   case __NR_truncate: case __NR_ftruncate: case __NR_fallocate: flush_segments(SkFileC); break;
   case __NR_openat: if (args[2] & VKI_O_TRUNC) flush_segments(SkFileC); break;
   case __NR_execve: case __NR_execveat:
      flush(0, ~0UL);
      send_outbox();
      break;
   }
}

static void after_syscall(ThreadId thread, UInt number, UWord *args, UInt count, SysRes result) {
   if (number != __NR_brk || sr_isError(result)) return;
   heap_end = sr_Res(result);
   if (!heap_start) heap_start = heap_end;
}

static void before_fork(ThreadId thread) { send_outbox(); }

// The lines that the parent has dirty are the parent's to write back.
static void in_child(ThreadId thread) {
   clear();
   clock = extra_ticks = 0;
   announce(BEGIN);
}

// ---- Instrumentation. ----
//
// A call is costly even when it is skipped, because registers are saved around it. So fetches and
// loads wait in a batch until a store or a branch, and share one test of the hints and one call.
// Neighbouring accesses, such as a run of pushes, count as one. A store is always modelled before
// it happens, with no other call in between. Blocks are only a few instructions long, so the speed
// hangs on the bytes that are added to each.

// The bytes from `low` up to `high` beyond a temporary, or beyond 0 if that is IRTemp_INVALID.
typedef struct { IRTemp base; Word low, high; } Span;

static IRSB *out;
// The statement being read, and the first that is not yet in `out`.
static IRStmt **at, **held;
// Where each temporary of the block points.
static Span *pointers;
static Span batch[BATCH];
static UInt batched;
// The line of code that is fetched before those, or 0.
static Addr code;
// Where the shadow registers lie.
static Int shadow;
// The instructions that the clock has not yet been told of.
static UInt uncounted;
// What the last call made dirty.
static Span stored;

// Puts out the statements before the one being read. Until then, a batch goes in ahead of them,
// where fewer values must outlive its call.
static void catch_up(void) {
   while (held < at) addStmtToIRSB(out, *held++);
}

static IRExpr *constant(UWord value) { return IRExpr_Const(IRConst_U64(value)); }

static IRExpr *assign(IRType type, IRExpr *value) {
   IRTemp temporary = newIRTemp(out->tyenv, type);
   addStmtToIRSB(out, IRStmt_WrTmp(temporary, value));
   return IRExpr_RdTmp(temporary);
}

static IRExpr *binary(IROp op, IRExpr *left, IRExpr *right) {
   return assign(Ity_I64, IRExpr_Binop(op, left, right));
}

static IRExpr *shift(IROp op, IRExpr *value, UChar bits) {
   return binary(op, value, IRExpr_Const(IRConst_U8(bits)));
}

static IRExpr *load(IRExpr *address) {
   return assign(Ity_I64, IRExpr_Load(Iend_LE, Ity_I64, address));
}

static IRExpr *beyond(IRTemp base, Word offset) {
   if (base == IRTemp_INVALID) return constant(offset);
   return binary(Iop_Add64, IRExpr_RdTmp(base), constant(offset));
}

static Span span_at(IRExpr *address, Int bytes) {
   Span span = address->tag == Iex_RdTmp ? pointers[address->Iex.RdTmp.tmp]
                                         : (Span){IRTemp_INVALID, address->Iex.Const.con->Ico.U64};
   span.high = span.low + bytes;
   return span;
}

static void find_pointers(IRSB *in) {
   pointers = LibVEX_Alloc(in->tyenv->types_used * sizeof *pointers);
   for (Int i = 0; i < in->tyenv->types_used; i++) pointers[i] = (Span){i};
   for (Int i = 0; i < in->stmts_used; i++) {
      if (in->stmts[i]->tag != Ist_WrTmp) continue;
      IRExpr *value = in->stmts[i]->Ist.WrTmp.data;
      Span *pointer = &pointers[in->stmts[i]->Ist.WrTmp.tmp];
      if (value->tag == Iex_RdTmp) *pointer = span_at(value, 0);
      if (value->tag != Iex_Binop || value->Iex.Binop.arg2->tag != Iex_Const) continue;
      IROp op = value->Iex.Binop.op;
      if (op != Iop_Add64 && op != Iop_Sub64) continue;
      Word step = value->Iex.Binop.arg2->Iex.Const.con->Ico.U64;
      *pointer = span_at(value->Iex.Binop.arg1, 0);
      pointer->low += op == Iop_Add64 ? step : -step;
   }
}

static Bool covers(Span outer, Span inner) {
   return outer.base == inner.base && outer.low <= inner.low && inner.high <= outer.high;
}

// Widens a span to hold another, if it stays within a line's length. Then it still touches no line
// that the two do not.
static Bool absorb(Span *span, Span other) {
   Span both = {span->base, VG_MIN(span->low, other.low), VG_MAX(span->high, other.high)};
   if (span->base != other.base || (UWord)both.high - both.low > LINE_BYTES) return False;
   *span = both;
   return True;
}

// Where the hint of an address lies in the table.
static IRExpr *hint_offset(IRExpr *address) {
   IRExpr *scaled = shift(Iop_Shr64, address, LINE_BITS - 4);
   STATIC_ASSERT(sizeof *hints == 1 << 4);
   return binary(Iop_And64, scaled, constant((hint_count - 1) * sizeof *hints));
}

static IRExpr *field(IRExpr *offset, void *of_first_hint) {
   return binary(Iop_Add64, offset, constant((UWord)of_first_hint));
}

// The bits in which an address differs from a hint's tag. The second operand needs no register.
static IRExpr *difference(IRExpr *address, IRExpr *offset) {
   IRExpr *tag = load(field(offset, &hints->tag));
   return address->tag == Iex_Const ? binary(Iop_Xor64, tag, address) : binary(Iop_Xor64, address, tag);
}

static IRExpr *either(IRExpr *left, IRExpr *right) {
   return left && right ? binary(Iop_Or64, left, right) : left ? left : right;
}

#define REGISTER(name) (shadow + offsetof(Registers, name))
#define GET(name) assign(Ity_I64, IRExpr_Get(REGISTER(name), Ity_I64))

// Brings the clock up to date, and returns it.
static IRExpr *tick(void) {
   IRExpr *now = binary(Iop_Add64, GET(clock), constant(uncounted));
   if (uncounted) addStmtToIRSB(out, IRStmt_Put(REGISTER(clock), now));
   uncounted = 0;
   return now;
}

static void call(const HChar *name, void *model, IRExpr **arguments, IRExpr *guard) {
   IRDirty *dirty = unsafeIRDirty_0_N(0, name, VG_(fnptr_to_fnentry)(model), arguments);
   dirty->guard = guard;
   // This keeps the optimiser from moving a load of the hints across the call.
   dirty->mFx = Ifx_Modify;
   dirty->mAddr = constant((UWord)hints);
   dirty->mSize = sizeof hints;
   addStmtToIRSB(out, IRStmt_Dirty(dirty));
   stored = (Span){0};
}

static void model_batch(Bool ends_with_store) {
   IRExpr *now = tick();
   if (!batched && !code) return;
   IRExpr **arguments = LibVEX_Alloc((BATCH + 2) * sizeof *arguments), *offsets[2 * BATCH + 1];
   // The differences from the hints. A tag of any writer suits the `loose` ones.
   IRExpr *strict = NULL, *loose = NULL;
   Shape shape = {.count = batched, .has_store = ends_with_store, .code = code >> LINE_BITS};
   UInt checks = 0;
   if (code) {
      offsets[checks] = hint_offset(constant(code));
      strict = difference(constant(code), offsets[checks++]);
   }
   for (UInt i = 0; i < batched; i++) {
      Bool is_store = ends_with_store && i == batched - 1;
      Word bytes = batch[i].high - batch[i].low;
      IRExpr *ends[] = {beyond(batch[i].base, batch[i].low), beyond(batch[i].base, batch[i].high - 1)};
      // A short span seldom crosses lines. It tests its last byte against its first byte's hint.
      Bool is_short = bytes <= 8;
      for (UInt end = 0; end < 2 - is_short; end++) {
         offsets[checks] = hint_offset(ends[end]);
         IRExpr *bits = difference(ends[end + is_short], offsets[checks++]);
         if (is_store) strict = either(strict, binary(Iop_Xor64, bits, GET(writer)));
         else loose = either(loose, bits);
      }
      arguments[1 + i] = ends[0];
      shape.sizes |= (bytes - 1) << LINE_BITS * i;
   }
   arguments[0] = constant(shape.word);
   arguments[1 + batched] = NULL;
   batched = code = 0;

   // Shifting drops the writer.
   UChar spare = 64 - WRITER_SHIFT, left = ends_with_store ? 0 : spare;
   if (loose && ends_with_store) loose = shift(Iop_Shr64, shift(Iop_Shl64, loose, spare), spare);
   IRExpr *differs = shift(Iop_Shl64, either(strict, loose), left);
   IRExpr *hits = assign(Ity_I1, IRExpr_Binop(Iop_CmpLT64U, differs, constant(LINE_BYTES << left)));
   call("on_batch", on_batch, arguments, assign(Ity_I1, IRExpr_Unop(Iop_Not1, hits)));
   for (UInt i = 0; i < checks; i++)
      addStmtToIRSB(out, IRStmt_Store(Iend_LE, field(offsets[i], &hints->used), now));
}

static void append(Span span) {
   if (batched == BATCH) model_batch(False);
   batch[batched++] = span;
   if (span.base != IRTemp_INVALID) catch_up();
}

static void note_load(Span span) {
   if (covers(stored, span)) return;
   for (UInt i = 0; i < batched; i++)
      if (absorb(&batch[i], span)) return;
   append(span);
}

static void note_fetch(Addr line) {
   if (code) note_load(span_at(constant(line), 1));
   else code = line;
}

#define BYTES_OF(value) sizeofIRType(typeOfIRExpr(out->tyenv, value))

static Span span_of_store(IRStmt *store) {
   return span_at(store->Ist.Store.addr, BYTES_OF(store->Ist.Store.data));
}

// Models a store, with the neighbouring ones that are sure to follow it.
static void note_store(IRStmt **end) {
   Span span = span_of_store(*at);
   if (covers(stored, span)) return;
   for (IRStmt **next = at + 1; next < end && (*next)->tag != Ist_Exit; next++)
      if ((*next)->tag == Ist_Store && !absorb(&span, span_of_store(*next))) break;
   if (batched && covers(span, batch[batched - 1])) batched--;
   append(span);
   catch_up();
   model_batch(True);
   stored = span;
}

// Models a rare kind of access on its own, whenever `guard` holds.
static void note_other(IRExpr *start, Int bytes, Bool is_store, IRExpr *guard) {
   model_batch(False);
   catch_up();
   call("on_other", on_other, mkIRExprVec_3(start, constant(bytes), constant(is_store)),
        guard ? guard : IRExpr_Const(IRConst_U1(True)));
}

// Whether no later batch may go in ahead of a statement. It could be left unrun, or it could evict
// a line that has been modelled as dirty and is yet to be stored to.
static Bool must_precede(IRStmt *statement) {
   IRStmtTag tag = statement->tag;
   return tag != Ist_IMark && tag != Ist_WrTmp && tag != Ist_Put && tag != Ist_NoOp;
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host,
                        IRType guest_word, IRType host_word) {
   if (pipe_fd < 0) return in;
   out = deepCopyIRSBExceptStmts(in);
   shadow = layout->total_sizeB;
   find_pointers(in);
   stored = (Span){0};
   Addr fetched = 0;
   IRStmt **end = in->stmts + in->stmts_used;
   // What precedes the first instruction is Valgrind's own.
   for (at = held = in->stmts; at < end && (*at)->tag != Ist_IMark;) at++;
   for (catch_up(); at < end; at++) {
      IRStmt *statement = *at;
      if (held < at && must_precede(at[-1])) catch_up();
      switch (statement->tag) {
      case Ist_IMark: {
         // Instructions that follow each other within a line share one fetch.
         Addr start = statement->Ist.IMark.addr, stop = start + statement->Ist.IMark.len;
         for (Addr line = VG_ROUNDDN(start, LINE_BYTES); line < stop; line += LINE_BYTES) {
            if (line != fetched) note_fetch(line);
            fetched = line;
         }
         uncounted++;
         break;
      }
      case Ist_WrTmp: {
         IRExpr *value = statement->Ist.WrTmp.data;
         if (value->tag == Iex_Load)
            note_load(span_at(value->Iex.Load.addr, sizeofIRType(value->Iex.Load.ty)));
         break;
      }
      case Ist_Store: note_store(end); break;
      case Ist_LoadG: {
         IRLoadG *guarded = statement->Ist.LoadG.details;
         IRType widened, loaded;
         typeOfIRLoadGOp(guarded->cvt, &widened, &loaded);
         note_other(guarded->addr, sizeofIRType(loaded), False, guarded->guard);
         break;
      }
      case Ist_StoreG: {
         IRStoreG *guarded = statement->Ist.StoreG.details;
         note_other(guarded->addr, BYTES_OF(guarded->data), True, guarded->guard);
         break;
      }
      case Ist_CAS: {
         IRCAS *swap = statement->Ist.CAS.details;
         note_other(swap->addr, BYTES_OF(swap->dataLo) * (swap->dataHi ? 2 : 1), True, NULL);
         break;
      }
      case Ist_LLSC: {
         IRExpr *value = statement->Ist.LLSC.storedata;
         Int bytes = BYTES_OF(value ? value : IRExpr_RdTmp(statement->Ist.LLSC.result));
         note_other(statement->Ist.LLSC.addr, bytes, value != NULL, NULL);
         break;
      }
      case Ist_Dirty: {
         IRDirty *helper = statement->Ist.Dirty.details;
         if (helper->mFx != Ifx_None)
            note_other(helper->mAddr, helper->mSize, helper->mFx != Ifx_Read, helper->guard);
         break;
      }
      case Ist_Exit: model_batch(False); break;
      default: break;
      }
   }
   model_batch(False);
   catch_up();
   return out;
}

// ---- Start and end. ----

static Bool take_option(const HChar *option) {
   return VG_STR_CLO(option, "--pipe", pipe_path) || VG_INT_CLO(option, "--sets", sets)
       || VG_INT_CLO(option, "--ways", ways) || VG_BOOL_CLO(option, "--stop", stop_with_recorder);
}

static void print_no_usage(void) {}

static void start(void) {
   while (hint_count < 4 * sets * ways && hint_count < MOST_HINTS) hint_count *= 2;
   cache = VG_(malloc)("nonvol.cache", sets * ways * sizeof *cache);
   clear();
   // Opening by path survives exec. Being a reader for a moment keeps the second open from
   // waiting for ever if the recorder has gone.
   Int reader = VG_(fd_open)(pipe_path, VKI_O_RDWR, 0);
   Int writer = reader < 0 ? -1 : VG_(fd_open)(pipe_path, VKI_O_WRONLY, 0);
   if (reader >= 0) VG_(close)(reader);
   if (writer >= 0) pipe_fd = VG_(safe_fd)(writer);
   else recorder_left();
}

// Not at the start, when signals are not yet blocked.
static void on_first_instruction(ThreadId thread) {
   if (!process) announce(BEGIN);
}

// This also runs after a fatal signal.
static void finish(Int status) {
   stop_with_recorder = False;
   flush(0, ~0UL);
   announce(END);
}

static void describe(void) {
   VG_(details_name)("nonvol");
   VG_(details_version)(NULL);
   VG_(details_description)("a recorder of cache misses and write-backs");
   VG_(details_copyright_author)("Licensed under the GNU GPL, version 2 or later.");
   VG_(details_bug_reports_to)("the nonvol project");
   VG_(details_avg_translation_sizeB)(500);
   // As under Memcheck, compiled code keeps only its stack pointer exact at every access.
   VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
#if __VALGRIND_MAJOR__ > 3 || __VALGRIND_MINOR__ >= 16
   // Following jumps copies code, and the processor's caches are too small for it as it is.
   VG_(clo_vex_control).guest_chase = False;
#endif
   VG_(basic_tool_funcs)(start, instrument, finish);
   VG_(needs_command_line_options)(take_option, print_no_usage, print_no_usage);
   VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
   VG_(track_pre_thread_first_insn)(on_first_instruction);
   VG_(track_start_client_code)(before_running);
   VG_(track_stop_client_code)(load_clock);
   VG_(track_pre_mem_read)(on_kernel_load);
   VG_(track_pre_mem_write)(before_kernel_store);
   VG_(track_post_mem_write)(on_kernel_store);
   VG_(atfork)(before_fork, NULL, in_child);
}

VG_DETERMINE_INTERFACE_VERSION(describe)
