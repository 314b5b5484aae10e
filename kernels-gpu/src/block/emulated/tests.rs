//! Each check of the emulator, on a kernel with a planted fault and on its correct sibling.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::string::String;

use super::*;
use crate::hash::Hash;
use crate::hash::blocks::Midstate;
use crate::hash::sha1::Sha1;

const THREADS: u32 = 2 * WARP;
const ORDERS: [Order; 3] = [Order::Forward, Order::Reverse, Order::Shuffled(7)];
const RACE: &str = "a race";
const READ_ONLY: &str = "both written and loaded read-only";

/// Two pages of global memory.
#[repr(align(4096))]
struct Memory([u8; 8192]);

/// Runs `kernel` over zeroed memory, and gives the message of its panic.
fn failure(grid: Grid, kernel: &impl Fn(&Block, Span)) -> Option<String> {
    let mut memory = Memory([0; _]);
    let span = Span { address: memory.0.as_mut_ptr().expose_provenance() as u64, len_bytes: 8192 };
    let region = span.address..span.address + span.len_bytes;
    // SAFETY: the memory outlives the run, and nothing else touches it.
    let run = || unsafe { grid.run(&[region], |block| kernel(block, span)) };
    let panic = catch_unwind(AssertUnwindSafe(run)).err()?;
    Some(panic.downcast_ref::<&str>().map_or_else(|| panic.downcast_ref::<String>().unwrap().clone(), |&s| s.into()))
}

#[track_caller]
fn passes(blocks: u32, kernel: impl Fn(&Block, Span)) {
    for order in ORDERS {
        assert_eq!(failure(Grid { blocks, threads: THREADS, shared_bytes: 1024, order }, &kernel), None, "{order:?}");
    }
}

#[track_caller]
fn fails(blocks: u32, expected: &str, kernel: impl Fn(&Block, Span)) {
    for order in ORDERS {
        let message = failure(Grid { blocks, threads: THREADS, shared_bytes: 1024, order }, &kernel);
        assert!(message.as_ref().is_some_and(|message| message.contains(expected)), "{order:?}: {message:?}");
    }
}

/// One access to the first word of global or of shared memory.
type Touch = fn(&Block, Span);
const LOAD: Touch = |block, span| _ = block.load_coherent::<[u32; 1]>(span, 0);
const LOAD_ONCE: Touch = |block, span| _ = block.load_coherent_once::<[u32; 1]>(span, 0);
const STORE: Touch = |block, span| block.store(span, 0, [1]);
const ATOMIC: Touch = |block, span| _ = block.atomic_increment(span, 0);
const LOAD_SHARED: Touch = |block, _| _ = block.load_shared::<1>(0);
const STORE_SHARED: Touch = |block, _| block.store_shared(0, [1]);

const GLOBAL_CONFLICTS: [(Touch, Touch); 8] = [
    (STORE, STORE),
    (STORE, LOAD),
    (STORE, LOAD_ONCE),
    (LOAD, STORE),
    (ATOMIC, STORE),
    (STORE, ATOMIC),
    (ATOMIC, LOAD),
    (LOAD, ATOMIC),
];
const SHARED_CONFLICTS: [(Touch, Touch); 3] =
    [(STORE_SHARED, STORE_SHARED), (STORE_SHARED, LOAD_SHARED), (LOAD_SHARED, STORE_SHARED)];

/// Makes an access on each of `threads`, and then passes `barrier`.
fn step(block: &Block, span: Span, threads: &[u32], touch: Touch, barrier: Option<Scope>) {
    let work = |thread| {
        if threads.contains(&thread) {
            touch(block, span);
        }
    };
    match barrier {
        Some(scope) => block.phase_within(scope, work),
        None => block.each_thread(work),
    }
}

/// One block's accesses by `first` and then by `second`, with `barrier` between them.
fn in_turn(
    (before, after): (Touch, Touch),
    first: &'static [u32],
    barrier: Option<Scope>,
    second: u32,
) -> impl Fn(&Block, Span) {
    move |block, span| {
        step(block, span, &[0], STORE_SHARED, Some(Scope::Block));
        step(block, span, first, before, barrier);
        step(block, span, &[second], after, None);
    }
}

#[test]
fn conflicting_accesses_need_a_barrier_that_spans_both_threads() {
    for pair in GLOBAL_CONFLICTS.into_iter().chain(SHARED_CONFLICTS) {
        passes(1, in_turn(pair, &[1], None, 1));
        fails(1, RACE, in_turn(pair, &[1], None, 2));
        passes(1, in_turn(pair, &[0], Some(Scope::Warp), WARP - 1));
        fails(1, RACE, in_turn(pair, &[WARP - 1], Some(Scope::Warp), WARP));
        passes(1, in_turn(pair, &[WARP - 1], Some(Scope::Block), WARP));
    }
}

#[test]
fn a_store_must_follow_every_reader() {
    for pair in [(LOAD, STORE), (ATOMIC, STORE), (LOAD_SHARED, STORE_SHARED)] {
        fails(1, RACE, in_turn(pair, &[1, 2], None, 2));
        passes(1, in_turn(pair, &[1, 2], Some(Scope::Warp), 2));
        fails(1, RACE, in_turn(pair, &[1, 2, WARP], Some(Scope::Warp), 2));
        passes(1, in_turn(pair, &[1, 2, WARP], Some(Scope::Block), 2));
    }
}

#[test]
fn a_later_reader_does_not_hide_one_of_another_warp() {
    let kernel = |scope| {
        move |block: &Block, span| {
            step(block, span, &[WARP], LOAD, Some(scope));
            step(block, span, &[0], LOAD, Some(Scope::Warp));
            step(block, span, &[0], STORE, None);
        }
    };
    passes(1, kernel(Scope::Block));
    fails(1, RACE, kernel(Scope::Warp));
}

#[test]
fn loads_do_not_race_with_loads_nor_atomics_with_atomics() {
    passes(3, |block, span| block.each_thread(|_| LOAD(block, span)));
    passes(3, |block, span| {
        block.each_thread(|thread| {
            ATOMIC(block, span);
            block.atomic_min(span, 0, thread.into());
            block.atomic_load(span, 0);
        });
    });
}

#[test]
fn threads_may_transform_their_own_words_in_place() {
    let kernel = |step: u64| {
        move |block: &Block, span| {
            block.for_each(3 * u64::from(THREADS), |i| {
                let words: [u32; 8] = block.load_coherent(span, 32 * (i + step));
                block.store(span, 32 * i, words.map(|word| word + 1));
            });
        }
    };
    passes(3, kernel(0));
    fails(3, RACE, kernel(1));
}

#[test]
fn code_outside_a_phase_runs_on_every_thread() {
    let kernel = |scope| {
        move |block: &Block, span| {
            step(block, span, &[0], STORE, Some(scope));
            LOAD(block, span);
        }
    };
    passes(1, kernel(Scope::Block));
    fails(1, RACE, kernel(Scope::Warp));
    fails(1, RACE, STORE);
}

#[test]
fn overlaps_are_found_to_the_byte() {
    passes(1, |block, span| block.each_thread(|thread| block.store_byte(span, thread.into(), 1)));
    let vector_and_byte = |at: u64| {
        move |block: &Block, span| {
            block.each_thread(|thread| match thread {
                0 => block.store(span, 16, [1; 4]),
                1 => block.store_byte(span, at, 1),
                _ => {}
            });
        }
    };
    [15, 32].into_iter().for_each(|at| passes(1, vector_and_byte(at)));
    [16, 31].into_iter().for_each(|at| fails(1, RACE, vector_and_byte(at)));
}

#[test]
fn barriers_do_not_order_blocks() {
    for (first, second) in GLOBAL_CONFLICTS {
        let kernel = |stride: u64| {
            move |block: &Block, span: Span| {
                block.phase(|_| {});
                let touch = if block.index() == 0 { first } else { second };
                step(block, span.after(block.index() * stride), &[0], touch, Some(Scope::Block));
            }
        };
        passes(2, kernel(8));
        fails(2, "by another block", kernel(0));
    }
}

const ARRIVALS: u64 = 4096;

#[test]
fn the_last_to_arrive_follows_what_the_others_did_before_a_barrier() {
    for (before, after) in GLOBAL_CONFLICTS {
        let kernel = |barrier, only_last: bool| {
            move |block: &Block, span: Span| {
                step(block, span.after(8 * block.index()), &[1], before, barrier);
                if block.is_last_to_arrive(span.after(ARRIVALS)) || !only_last {
                    (0..block.count()).for_each(|i| step(block, span.after(8 * u64::from(i)), &[WARP], after, None));
                }
            }
        };
        passes(3, kernel(Some(Scope::Block), true));
        fails(3, RACE, kernel(Some(Scope::Block), false));
        fails(3, RACE, kernel(Some(Scope::Warp), true));
        fails(3, RACE, kernel(None, true));
    }
}

#[test]
fn the_last_to_arrive_does_not_follow_what_another_did_after_arriving() {
    let kernel = |first_reads_late: bool| {
        move |block: &Block, span: Span| {
            step(block, span, &[0], LOAD, Some(Scope::Block));
            let is_last = block.is_last_to_arrive(span.after(ARRIVALS));
            let is_first = block.atomic_increment(span.after(ARRIVALS), 1) == 0;
            if is_last || (is_first && first_reads_late) {
                step(block, span, &[0], if is_last { STORE } else { LOAD }, Some(Scope::Block));
            }
        }
    };
    passes(3, kernel(false));
    fails(3, RACE, kernel(true));
}

#[test]
fn blocks_arrive_once_and_at_one_counter() {
    fails(2, "arrive once", |block, span| (0..2).for_each(|_| _ = block.is_last_to_arrive(span)));
    fails(2, "one counter", |block, span| _ = block.is_last_to_arrive(span.after(4 * block.index())));
}

#[test]
fn a_launch_may_not_write_what_it_loads_read_only() {
    // Each of these ends at byte 4112. The parameters start on the page before.
    let loads: [Touch; 3] = [
        |block, span| _ = block.load_readonly::<[u32; 4]>(span, 4096),
        |block, span| _ = block.load_byte(span, 4111),
        |block, span| _ = block.params::<[u32; 24]>(span.after(4016)),
    ];
    let writes: [(Touch, Touch); 3] = [
        (|block, span| block.store(span, 4108, [1]), |block, span| block.store(span, 4112, [1])),
        (|block, span| block.store_byte(span, 4111, 1), |block, span| block.store_byte(span, 4112, 1)),
        (|block, span| block.atomic_min(span, 513, 1), |block, span| block.atomic_min(span, 514, 1)),
    ];
    for (load, (inside, beside)) in loads.into_iter().flat_map(|load| writes.map(|write| (load, write))) {
        fails(1, READ_ONLY, in_turn((load, inside), &[0], Some(Scope::Block), 0));
        fails(1, READ_ONLY, in_turn((inside, load), &[0], Some(Scope::Block), 0));
        fails(2, READ_ONLY, |block, span| step(block, span, &[0], [load, inside][block.index() as usize], None));
        passes(1, in_turn((load, beside), &[0], None, 1));
        passes(1, in_turn((beside, load), &[0], None, 1));
    }
}

#[test]
fn one_thread_may_update_parameters() {
    let update: Touch = |block, span| block.update_params(span, |count: &mut u32| *count += 1);
    passes(1, |block, span| {
        step(block, span, &[0], update, Some(Scope::Block));
        assert_eq!(block.load_coherent::<[u32; 1]>(span, 0), [1]);
    });
    fails(1, RACE, |block, span| step(block, span, &[0, 1], update, None));
}

#[test]
fn a_midstate_with_more_than_a_block_pending_is_caught() {
    let kernel = |pending_bytes: u64| {
        move |block: &Block, span| {
            let len_index = size_of::<Midstate<Sha1>>() as u64 / 8 - 2;
            block.for_each(1, |_| {
                block.store_long(span, len_index, pending_bytes);
                block.update_params(span, |hash: &mut Midstate<Sha1>| *hash = Hash::standard());
            });
        }
    };
    passes(1, kernel(64));
    fails(1, "out of range", kernel(65));
}

#[test]
fn shared_memory_starts_unwritten_in_every_block() {
    let kernel = |writers: u64| {
        move |block: &Block, span| {
            if block.index() < writers {
                step(block, span, &[0], STORE_SHARED, Some(Scope::Block));
            }
            LOAD_SHARED(block, span);
        }
    };
    passes(2, kernel(2));
    fails(2, "never written", kernel(1));
    fails(1, "never written", in_turn((STORE_SHARED, |block, _| _ = block.load_shared::<2>(0)), &[0], None, 0));
}

#[test]
fn accesses_stay_aligned_and_in_bounds() {
    let load =
        |span: fn(Span) -> Span, at| move |block: &Block, whole| _ = block.load_readonly::<[u32; 4]>(span(whole), at);
    passes(1, load(|span| span, 8176));
    fails(1, "16 bytes at 8176", load(|span| Span { len_bytes: 8191, ..span }, 8176));
    fails(1, "not allocated", load(|span| Span { len_bytes: 1 << 20, ..span }, 8192));
    fails(1, "misaligned", load(|span| span, 8));
    let store = |at| move |block: &Block, _| block.for_each(1, |_| block.store_shared(at, [0; 4]));
    passes(1, store(1008));
    fails(1, "16 bytes at 1024", store(1024));
    fails(1, "misaligned", store(8));
}

#[test]
fn a_thread_keeps_its_own_entry_between_phases() {
    let kernel = |mask: u32| {
        move |block: &Block, _| {
            let mut values = block.per_thread(|thread| [thread; 32]);
            block.phase(|thread| values[thread ^ mask][31] += 100);
            block.phase(|thread| assert_eq!(values[thread][30..], [thread, thread + 100]));
        }
    };
    passes(2, kernel(0));
    fails(2, "another thread", kernel(1));
    fails(1, "outside a phase", |block, _| assert_eq!(block.per_thread(|thread| thread)[0], 0));
}

#[test]
fn shuffles_move_values_within_each_warp() {
    passes(1, |block, _| {
        let values = block.per_thread(|thread| [u64::from(thread), 7]);
        let next = block.shuffle(&values, |thread| thread + 1);
        let crossed = block.shuffle_xor(&values, 17);
        block.each_thread(|thread| {
            let expected = if thread % WARP == WARP - 1 { thread + 1 - WARP } else { thread + 1 };
            assert_eq!([next[thread], crossed[thread]], [[expected.into(), 7], [(thread ^ 17).into(), 7]]);
        });
    });
}

#[test]
fn a_shuffle_needs_its_source_thread() {
    let shuffle = |mask| {
        let grid = Grid { blocks: 1, threads: WARP + 2, shared_bytes: 0, order: Order::Forward };
        failure(grid, &|block, _| _ = block.shuffle_xor(&block.per_thread(|thread| thread), mask))
    };
    assert_eq!(shuffle(1), None);
    assert_eq!(shuffle(2).unwrap(), "thread 32 shuffles from thread 34, which does not exist");
}

#[test]
fn a_shuffle_does_not_order_memory() {
    fails(1, RACE, |block, span| {
        step(block, span, &[0], STORE, None);
        block.shuffle_xor(&block.per_thread(|thread| thread), 1);
        step(block, span, &[1], LOAD, None);
    });
}

#[test]
fn steps_of_the_whole_block_cannot_be_inside_a_phase() {
    fails(1, "inside a phase", |block, _| block.phase(|_| block.phase(|_| {})));
    fails(1, "inside a phase", |block, span| block.phase(|_| _ = block.is_last_to_arrive(span)));
    fails(1, "inside a phase", |block, _| {
        let values = block.per_thread(|thread| thread);
        block.phase(|_| _ = block.shuffle_xor(&values, 1));
    });
}
