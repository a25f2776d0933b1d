/* The program's executable memory, and the rights that the runtime takes from its pages. */
#include "exec/runtime/translate/pages.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/load/modules.h"

enum {
  /* Generated code is patched only once it is hot, and a page that keeps changing must get ever hotter. */
  HOT_ENTRIES = 16,
  MOST_DOUBLINGS = 8,
  /* A page that is written while it is executable is screened again, at the cost of two faults. Each has a
   * number of screenings for itself, and then draws on those that all share. */
  OWN_SCREENINGS = 16,
  SHARED_SCREENINGS = 4096,
  /* Each page with rights of its own may split a mapping, of which Linux allows 65,530. */
  MOST_GUARDS = 16384,
  STACK_DISTANCE = 1 << 20,
  WATCHED = 1 << 8 /* beside the PROT_ bits */
};

_Atomic uint64_t te_code_epoch;
_Atomic bool te_pages_were_guarded;
static te_tree_node *pages, *code, *shared;
static uint32_t guard_count;

static uint32_t value_at(uint64_t address) {
  const te_extent *range = te_extent_within(code, address, address + 1);
  return range ? range->value : 0;
}

uint32_t te_code_protection(uint64_t address) {
  return value_at(address) & ~(uint32_t)WATCHED;
}

bool te_has_code(uint64_t start, uint64_t end) {
  const te_code_page *page = te_page_from(start);
  return te_extent_within(code, start, end) || (page && page->node.address < end);
}

uint64_t te_code_run_end(uint64_t start, uint64_t end) {
  const te_extent *range = te_extent_within(code, start, end);
  const uint64_t change = !range ? end : range->start > start ? range->start : te_extent_end(range);
  return change < end ? change : end;
}

bool te_is_shared(uint64_t start, uint64_t end) {
  return te_extent_within(shared, start, end) != NULL;
}

void te_note_sharing(uint64_t start, uint64_t end, bool is_shared) {
  te_extent_set(&shared, start, end, is_shared);
}

static void set_guarded(te_code_page *page, bool guarded) {
  guard_count += (uint32_t)(guarded - page->guarded);
  page->guarded = guarded;
}

void te_note_protection(uint64_t start, uint64_t end, uint32_t protection, bool watched) {
  te_extent_set(&code, start, end, protection & PROT_EXEC ? protection | (watched ? WATCHED : 0) : 0);
  for (te_code_page *page = te_page_from(start); page && page->node.address < end;
       page = te_page_from(page->node.address + 1)) {
    te_page_drop_doubts(page);
    set_guarded(page, false);
    page->withheld = watched;
  }
  if (protection & PROT_EXEC) te_code_epoch++;
}

te_code_page *te_page_from(uint64_t address) {
  return (te_code_page *)te_tree_from(pages, address);
}

te_code_page *te_page_at(uint64_t address, bool create) {
  te_code_page *page = te_page_from(te_page_of(address));
  if (page && page->node.address == te_page_of(address)) return page;
  if (!create) return NULL;
  page = te_allocate(sizeof *page);
  page->node.address = te_page_of(address);
  page->withheld = value_at(address) & WATCHED;
  te_tree_add(&pages, &page->node);
  return page;
}

te_patch_point *te_patch_point_at(uint64_t address, bool create) {
  te_code_page *page = te_page_at(address, create);
  te_patch_point *point = page && te_page_bit(page->has_point, address) ? page->points : NULL;
  while (point && point->address != address) point = point->next;
  if (point || !create || !page) return point;
  point = te_allocate(sizeof *point);
  *point = (te_patch_point){.next = page->points, .address = address};
  page->points = point;
  page->point_count++;
  te_flip_page_bit(page->has_point, address);
  return point;
}

void te_patch_point_free(te_code_page *page, te_patch_point **link) {
  te_patch_point *point = *link;
  *link = point->next;
  page->point_count--;
  te_flip_page_bit(page->has_point, point->address);
  te_release(point, sizeof *point);
}

void te_page_drop_doubts(te_code_page *page) {
  if (page->doubts) te_release(page->doubts, TE_PAGE_BYTES / 8);
  page->doubts = NULL;
  page->doubt_count = page->doubtful_entries = 0;
}

void te_page_free(te_code_page *page) {
  te_page_drop_doubts(page);
  set_guarded(page, false);
  te_tree_remove(&pages, &page->node);
  te_release(page, sizeof *page);
}

static uint32_t real_protection(const te_code_page *page) {
  const uint32_t protection =
      te_code_protection(page->node.address) & ~(page->guarded ? (uint32_t)PROT_WRITE : 0);
  return page->withheld ? te_withheld(protection) : protection | PROT_READ;
}

static bool protect(const te_code_page *page, uint32_t protection) {
  te_code_epoch++;
  return TE_SYSTEM(mprotect, page->node.address, TE_PAGE_BYTES, protection) == 0;
}

/* The runtime has no record of the first stack or the vDSO, and leaves them alone. */
static bool is_private_code(const te_code_page *page) {
  return te_code_protection(page->node.address) && !te_is_shared(page->node.address, page->node.address + 1);
}

bool te_page_open(const te_code_page *page) {
  return is_private_code(page) && protect(page, real_protection(page) | TE_MAP_DATA);
}

void te_page_close(const te_code_page *page) {
  protect(page, real_protection(page));
}

/* For huge pages, and a process that has run out of mappings. */
static void stop_watching(uint64_t address) {
  const te_extent *range = te_extent_within(code, address, address + 1);
  if (!range) return;
  const uint64_t start = range->start, end = te_extent_end(range);
  const uint32_t protection = te_code_protection(address);
  if (TE_SYSTEM(mprotect, start, end - start, protection) != 0)
    te_fatal(0, "cannot give the program's code its protection back");
  te_extent_set(&code, start, end, protection);
  for (te_code_page *page = te_page_from(start); page && page->node.address < end;
       page = te_page_from(page->node.address + 1)) {
    te_page_drop_doubts(page);
    page->withheld = false;
    if (page->guarded) te_page_close(page);
  }
}

void te_page_withhold(te_code_page *page, bool withheld) {
  page->withheld = withheld;
  if (!protect(page, real_protection(page)) || (!withheld && guard_count >= MOST_GUARDS))
    stop_watching(page->node.address);
}

/* The kernel writes to a thread's stack and to what lies beside it, and fails if it cannot. */
bool te_page_guard(te_code_page *page, uint64_t stack_pointer) {
  if (!is_private_code(page)) return false;
  if (page->guarded || !(te_code_protection(page->node.address) & PROT_WRITE)) return true;
  if (guard_count >= MOST_GUARDS ||
      page->node.address - (stack_pointer - STACK_DISTANCE) < 2 * STACK_DISTANCE)
    return false;
  if (!atomic_exchange(&te_pages_were_guarded, true)) te_syscall_filter();
  set_guarded(page, true);
  if (!protect(page, real_protection(page))) set_guarded(page, false);
  return page->guarded;
}

bool te_page_warm(te_code_page *page, uint64_t stack_pointer) {
  if (page->trusted) return true;
  const bool as_loaded =
      value_at(page->node.address) == (PROT_READ | PROT_EXEC) && te_module_at(page->node.address);
  if (!as_loaded && ++page->heat < (uint32_t)HOT_ENTRIES << te_at_most(page->changes, MOST_DOUBLINGS))
    return false;
  return page->trusted = te_page_guard(page, stack_pointer);
}

static bool may_screen_again(const te_code_page *page) {
  static uint32_t left = SHARED_SCREENINGS;
  if (page->changes < OWN_SCREENINGS) return true;
  if (!left) return false;
  left--;
  return true;
}

void te_page_distrust(te_code_page *page) {
  const bool was_guarded = page->guarded;
  page->changes += page->trusted || was_guarded;
  page->trusted = false;
  page->heat = 0;
  te_code_epoch++;
  if (!was_guarded) return;
  set_guarded(page, false);
  te_page_drop_doubts(page);
  te_page_withhold(page, (value_at(page->node.address) & WATCHED) && may_screen_again(page));
}
