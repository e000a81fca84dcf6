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
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_options.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"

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
static ThreadId running = 1;
// Translated code adds its instructions as it leaves a block. `now` also counts those within it.
static ULong instructions, now;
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

static Header *post(UChar type, UWord line, ThreadId thread) {
   UInt bytes = sizeof(Header) + (type == WRITE ? 2 * LINE_BYTES : 0);
   if (outbox_bytes + bytes > sizeof outbox) send_outbox();
   Header *header = (Header *)((UChar *)outbox + outbox_bytes);
   outbox_bytes += bytes;
   if (now < instructions) now = instructions;
   *header = (Header){now, line << LINE_BITS, process, thread - 1, type, 0};
   return header;
}

static void announce(UChar type) {
   process = VG_(getpid)();
   post(type, 0, running);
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

// A way holds its line's number above the thread that last wrote it, which is 0 if it is clean.
#define WRITER_BITS 16
#define LINE_OF(way) ((way) >> WRITER_BITS)
#define WRITER_OF(way) ((UShort)(way))
#define EMPTY (~0UL << WRITER_BITS)
#define NO_LINE (~0UL)

// Each set's ways, the most recently used first.
static UWord *cache;
// For each set, the line for which a load, or a store by the running thread, changes nothing.
// Translated code looks here, and calls the model only for other lines.
static UWord *loadable, *storable;

static void write_back(UWord way) {
   UWord line = LINE_OF(way);
   Page *page = VG_(HT_lookup)(pages, line / PAGE_LINES);
   if (!page || !is_readable(VG_(am_find_nsegment)(line << LINE_BITS))) return;
   if (!page->lines) page->lines = VG_(calloc)("nonvol.lines", PAGE_LINES, LINE_BYTES);
   Line data = *(Line *)(line << LINE_BITS), *stored = &page->lines[line % PAGE_LINES];
   Header *header = post(WRITE, line, WRITER_OF(way));
   header->kind = page->kind;
   ((Line *)(header + 1))[0] = data;
   ((Line *)(header + 1))[1] = *stored;
   *stored = data;
}

// False if the access will fault.
static inline __attribute__((always_inline)) Bool touch(UWord line, Bool is_store) {
   UWord index = line & (sets - 1), *set = cache + index * ways, count = ways;
   // One pass finds the line and ages the ways before it, so a miss ends holding the victim.
   UWord way = set[0], rank = 1;
   for (; LINE_OF(way) != line && rank < count; rank++) {
      UWord older = set[rank];
      set[rank] = way;
      way = older;
   }
   if (UNLIKELY(LINE_OF(way) != line)) {
      if (!is_memory(line << LINE_BITS)) {
         VG_(memmove)(set, set + 1, (count - 1) * sizeof *set);
         set[count - 1] = way;
         return False;
      }
      if (WRITER_OF(way)) write_back(way);
      post(READ, line, running);
      way = line << WRITER_BITS;
   }
   set[0] = way;
   loadable[index] = line;
   storable[index] = WRITER_OF(way) == running ? line : NO_LINE;
   if (is_store) {
      if (!WRITER_OF(way)) remember(line / PAGE_LINES);
      set[0] = line << WRITER_BITS | running;
      storable[index] = line;
   }
   return True;
}

static inline __attribute__((always_inline)) void access(Addr start, SizeT bytes, Bool is_store) {
   UWord line = start >> LINE_BITS, last = (start + bytes - 1) >> LINE_BITS;
   while (touch(line, is_store) && line++ < last) {}
}

// `detail` holds the size, above the instructions that the block has not yet counted.
#define PENDING_BITS 16
static inline void advance(UWord detail) {
   if (now < instructions + (UShort)detail) now = instructions + (UShort)detail;
}

static void on_load(Addr start, UWord detail) {
   advance(detail);
   access(start, detail >> PENDING_BITS, False);
}

static void on_store(Addr start, UWord detail) {
   advance(detail);
   access(start, detail >> PENDING_BITS, True);
}

static void clear_hints(UWord *hints) { VG_(memset)(hints, 0xff, sets * sizeof *hints); }

static void clear(void) {
   for (Long i = 0; i < sets * ways; i++) cache[i] = EMPTY;
   clear_hints(loadable);
   clear_hints(storable);
   if (pages) VG_(HT_destruct)(pages, free_page);
   pages = VG_(HT_construct)("nonvol.pages");
}

// Writes back and forgets the pages of a range, before they vanish or change unseen.
static void flush(Addr start, SizeT bytes) {
   if (!bytes || start + bytes - 1 < start) return;
   UWord first = start / PAGE_BYTES, count = (start + bytes - 1) / PAGE_BYTES - first + 1;
   for (UWord i = 0; i < count * PAGE_LINES && i < sets; i++) {
      UWord index = (first * PAGE_LINES + i) & (sets - 1), *set = cache + index * ways, kept = 0;
      for (Long rank = 0; rank < ways; rank++) {
         if (LINE_OF(set[rank]) / PAGE_LINES - first >= count) set[kept++] = set[rank];
         else if (WRITER_OF(set[rank])) write_back(set[rank]);
      }
      while (kept < ways) set[kept++] = EMPTY;
      loadable[index] = storable[index] = NO_LINE;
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

static void on_thread(ThreadId thread, ULong blocks) {
   if (thread != running) clear_hints(storable);
   running = thread;
}

static void on_kernel_load(CorePart part, ThreadId thread, const HChar *what, Addr start, SizeT bytes) {
   on_thread(thread, 0);
   if (bytes) access(start, bytes, False);
}

static void before_kernel_store(CorePart part, ThreadId thread, const HChar *what, Addr start, SizeT bytes) {
   for (Addr at = VG_ROUNDDN(start, PAGE_BYTES); bytes && at < start + bytes && is_memory(at); at += PAGE_BYTES)
      remember(at / PAGE_BYTES);
}

static void on_kernel_store(CorePart part, ThreadId thread, Addr start, SizeT bytes) {
   on_thread(thread, 0);
   if (bytes) access(start, bytes, True);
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
   instructions = now = 0;
   announce(BEGIN);
}

// ---- Instrumentation. ----

static IRExpr *constant(UWord value) { return IRExpr_Const(IRConst_U64(value)); }

static IRExpr *assign(IRSB *block, IRType type, IRExpr *value) {
   IRTemp temporary = newIRTemp(block->tyenv, type);
   addStmtToIRSB(block, IRStmt_WrTmp(temporary, value));
   return IRExpr_RdTmp(temporary);
}

static IRExpr *binary(IRSB *block, IROp op, IRExpr *left, IRExpr *right) {
   return assign(block, Ity_I64, IRExpr_Binop(op, left, right));
}

static IRExpr *shifted(IRSB *block, IRExpr *value, UChar bits) {
   return binary(block, Iop_Shr64, value, IRExpr_Const(IRConst_U8(bits)));
}

static IRExpr *load(IRSB *block, IRExpr *address) {
   return assign(block, Ity_I64, IRExpr_Load(Iend_LE, Ity_I64, address));
}

// Calls the model before an access, if `guard` holds or else if the hints do not cover it.
static void hook(IRSB *block, IRExpr *start, Int bytes, Bool is_store, IRExpr *guard, UInt pending) {
   if (!guard) {
      // The first byte picks the set and the last byte the line, so a split access never matches.
      IRExpr *index = binary(block, Iop_And64, shifted(block, start, LINE_BITS), constant(sets - 1));
      IRExpr *offset = binary(block, Iop_Shl64, index, IRExpr_Const(IRConst_U8(3)));
      IRExpr *hints = constant((UWord)(is_store ? storable : loadable));
      IRExpr *hint = load(block, binary(block, Iop_Add64, hints, offset));
      IRExpr *last = shifted(block, binary(block, Iop_Add64, start, constant(bytes - 1)), LINE_BITS);
      guard = assign(block, Ity_I1, IRExpr_Binop(Iop_CmpNE64, hint, last));
   }
   IRDirty *call = unsafeIRDirty_0_N(0, is_store ? "on_store" : "on_load",
      VG_(fnptr_to_fnentry)(is_store ? on_store : on_load),
      mkIRExprVec_2(start, constant((UWord)bytes << PENDING_BITS | pending)));
   call->guard = guard;
   // This keeps the optimiser from moving a load of the hints across the call.
   call->mFx = Ifx_Modify;
   call->mAddr = constant((UWord)loadable);
   call->mSize = 2 * sets * sizeof *loadable;
   addStmtToIRSB(block, IRStmt_Dirty(call));
}

static void count_instructions(IRSB *block, UInt *pending) {
   if (!*pending) return;
   IRExpr *counter = constant((UWord)&instructions);
   IRExpr *sum = binary(block, Iop_Add64, load(block, counter), constant(*pending));
   addStmtToIRSB(block, IRStmt_Store(Iend_LE, counter, sum));
   *pending = 0;
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host,
                        IRType guest_word, IRType host_word) {
   if (pipe_fd < 0) return in;
   IRSB *out = deepCopyIRSBExceptStmts(in);
   UWord fetched = NO_LINE;
   UInt pending = 0;
   Int i = 0;
   // What precedes the first instruction is Valgrind's own.
   for (; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++) addStmtToIRSB(out, in->stmts[i]);
#define BYTES_OF(value) sizeofIRType(typeOfIRExpr(in->tyenv, value))
   for (; i < in->stmts_used; i++) {
      IRStmt *statement = in->stmts[i];
      switch (statement->tag) {
      case Ist_IMark: {
         // Instructions that follow each other within a line share one fetch.
         Addr start = statement->Ist.IMark.addr, end = start + statement->Ist.IMark.len;
         pending++;
         for (UWord line = start >> LINE_BITS; line << LINE_BITS < end; fetched = line++)
            if (line != fetched) hook(out, constant(line << LINE_BITS), 1, False, NULL, pending);
         break;
      }
      case Ist_WrTmp: {
         IRExpr *value = statement->Ist.WrTmp.data;
         if (value->tag == Iex_Load)
            hook(out, value->Iex.Load.addr, sizeofIRType(value->Iex.Load.ty), False, NULL, pending);
         break;
      }
      case Ist_Store:
         hook(out, statement->Ist.Store.addr, BYTES_OF(statement->Ist.Store.data), True, NULL, pending);
         break;
      case Ist_LoadG: {
         IRLoadG *guarded = statement->Ist.LoadG.details;
         IRType widened, loaded;
         typeOfIRLoadGOp(guarded->cvt, &widened, &loaded);
         hook(out, guarded->addr, sizeofIRType(loaded), False, guarded->guard, pending);
         break;
      }
      case Ist_StoreG: {
         IRStoreG *guarded = statement->Ist.StoreG.details;
         hook(out, guarded->addr, BYTES_OF(guarded->data), True, guarded->guard, pending);
         break;
      }
      case Ist_CAS: {
         IRCAS *swap = statement->Ist.CAS.details;
         hook(out, swap->addr, BYTES_OF(swap->dataLo) * (swap->dataHi ? 2 : 1), True, NULL, pending);
         break;
      }
      case Ist_LLSC: {
         IRExpr *stored = statement->Ist.LLSC.storedata;
         Int bytes = BYTES_OF(stored ? stored : IRExpr_RdTmp(statement->Ist.LLSC.result));
         hook(out, statement->Ist.LLSC.addr, bytes, stored != NULL, NULL, pending);
         break;
      }
      case Ist_Dirty: {
         IRDirty *helper = statement->Ist.Dirty.details;
         if (helper->mFx != Ifx_None)
            hook(out, helper->mAddr, helper->mSize, helper->mFx != Ifx_Read, helper->guard, pending);
         break;
      }
      case Ist_Exit: count_instructions(out, &pending); break;
      default: break;
      }
      addStmtToIRSB(out, statement);
   }
   count_instructions(out, &pending);
   return out;
}

// ---- Start and end. ----

static Bool take_option(const HChar *option) {
   return VG_STR_CLO(option, "--pipe", pipe_path) || VG_INT_CLO(option, "--sets", sets)
       || VG_INT_CLO(option, "--ways", ways) || VG_BOOL_CLO(option, "--stop", stop_with_recorder);
}

static void print_no_usage(void) {}

static void start(void) {
   cache = VG_(malloc)("nonvol.cache", sets * ways * sizeof *cache);
   loadable = VG_(malloc)("nonvol.hints", 2 * sets * sizeof *loadable);
   storable = loadable + sets;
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
   VG_(basic_tool_funcs)(start, instrument, finish);
   VG_(needs_command_line_options)(take_option, print_no_usage, print_no_usage);
   VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
   VG_(track_pre_thread_first_insn)(on_first_instruction);
   VG_(track_start_client_code)(on_thread);
   VG_(track_pre_mem_read)(on_kernel_load);
   VG_(track_pre_mem_write)(before_kernel_store);
   VG_(track_post_mem_write)(on_kernel_store);
   VG_(atfork)(before_fork, NULL, in_child);
}

VG_DETERMINE_INTERFACE_VERSION(describe)
