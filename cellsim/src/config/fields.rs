//! Every field of a machine file, with its meaning, its value on the `cell` preset and its range.

use serde::{Deserialize, Serialize};

/// The version of the machine-file format that this release writes.
pub const FORMAT: u32 = 1;

/// What is known about one numeric field besides its value.
pub(super) struct Field {
    pub section: &'static str,
    pub name: &'static str,
    pub meaning: &'static str,
    pub least: f64,
    pub most: f64,
}

macro_rules! sections {
    ($(#[doc = $about:literal] $section:ident: $type:ident {
        $(#[doc = $meaning:literal] $name:ident: $kind:ty = $value:expr, $least:literal ..= $most:literal;)*
    })*) => {
        /// A machine: every latency, depth, size and rate that the model uses.
        ///
        /// A field that a file leaves out takes its value from the `cell` preset.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Machine {
            /// The version of the file format.
            pub format: u32,
            /// The name shown in results.
            pub name: String,
            $(#[doc = $about] pub $section: $type,)*
        }

        impl Default for Machine {
            fn default() -> Self {
                Machine { format: FORMAT, name: "cell".into(), $($section: $type::default(),)* }
            }
        }

        $(
            #[doc = $about]
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
            #[serde(default, deny_unknown_fields)]
            #[non_exhaustive]
            pub struct $type { $(#[doc = $meaning] pub $name: $kind,)* }

            impl Default for $type {
                fn default() -> Self {
                    $type { $($name: $value,)* }
                }
            }
        )*

        pub(super) const FIELDS: &[Field] = &[$($(Field {
            section: stringify!($section),
            name: stringify!($name),
            meaning: $meaning,
            least: $least as f64,
            most: $most as f64,
        },)*)*];

        impl Machine {
            /// The value of each entry of `FIELDS`.
            pub(super) fn values(&self) -> Vec<f64> {
                vec![$($(f64::from(self.$section.$name),)*)*]
            }
        }
    };
}

sections! {
    /// The clocks.
    clock: Clock {
        /// Clock rate of the PPE and the SPEs.
        core_ghz: f64 = 3.2, 0.01..=100;
        /// Core cycles in one tick of the decrementers.
        timebase_cycles: f64 = 40.0, 1..=100_000;
    }

    /// The chips, and the link between two of them.
    chips: Chips {
        /// Cell chips. Only the first chip's PPE runs a program.
        count: u32 = 1, 1..=2;
        /// Rate of the link between the chips, in each direction.
        link_gb_s: f64 = 20.0, 0.01..=10_000;
        /// Time to cross the link, one way.
        link_cycles: u32 = 200, 0..=100_000;
    }

    /// The SPEs.
    spe: Spe {
        /// Usable SPEs on each chip.
        per_chip: u32 = 8, 1..=64;
        /// Size of a local store; a power of two.
        local_store_kib: u32 = 256, 16..=16_384;
        /// Local store that a Rust program sets aside for its stack.
        stack_kib: u32 = 2, 1..=1024;
        /// Entries in the inbound mailbox.
        inbound_mailbox_words: u32 = 4, 1..=255;
        /// Entries in each outbound mailbox.
        outbound_mailbox_words: u32 = 1, 1..=255;
        /// Signal registers that OR what they are sent: 1 the first, 2 the second, 3 both.
        signal_or_mask: u32 = 0, 0..=3;
        /// Time that an SPE is stopped while the PPE serves a call such as `printf`.
        host_call_cycles: u32 = 10_000, 0..=100_000_000;
        /// 1 if the double-precision compares of the PowerXCell 8i exist.
        double_compares: u32 = 0, 0..=1;
    }

    /// The SPU's pipelines.
    pipeline: Pipeline {
        /// Latency of adds, logic and compares.
        fixed_cycles: u32 = 2, 1..=1000;
        /// Latency of word shifts and rotates.
        shift_cycles: u32 = 4, 1..=1000;
        /// Latency of `cntb`, `absdb`, `avgb` and `sumb`.
        byte_cycles: u32 = 4, 1..=1000;
        /// Latency of single-precision arithmetic.
        float_cycles: u32 = 6, 1..=1000;
        /// Latency of integer multiplies and conversions.
        multiply_cycles: u32 = 7, 1..=1000;
        /// Latency of double-precision arithmetic.
        double_cycles: u32 = 13, 1..=1000;
        /// Time for which a double-precision instruction blocks both pipes.
        double_block_cycles: u32 = 6, 0..=1000;
        /// Delay of a single-precision instruction straight after a multiply.
        float_conflict_cycles: u32 = 1, 0..=1000;
        /// Latency of shuffles, quadword shifts and a branch's link register.
        shuffle_cycles: u32 = 4, 1..=1000;
        /// Latency of a load.
        load_cycles: u32 = 6, 1..=1000;
        /// Latency of a channel read.
        channel_cycles: u32 = 6, 1..=1000;
        /// A channel used again within this time is retried after a refetch.
        channel_busy_cycles: u32 = 5, 0..=1000;
        /// From an unhinted taken branch to the next issue.
        branch_miss_cycles: u32 = 18, 1..=1000;
        /// Added to a refetch whose target lies in the second half of a line.
        late_target_cycles: u32 = 1, 0..=1000;
        /// From a hinted branch that is not taken to the next issue.
        wrong_hint_cycles: u32 = 16, 1..=1000;
        /// From a hint's issue until it is usable.
        hint_lead_cycles: u32 = 18, 0..=1000;
        /// The least distance from its hint at which a branch waits for it.
        hint_wait_from_instructions: u32 = 8, 0..=1000;
        /// The greatest such distance.
        hint_wait_to_instructions: u32 = 31, 0..=1000;
        /// A prefetch is lost when loads and stores fill this many cycles in a row.
        prefetch_window_cycles: u32 = 10, 1..=1000;
        /// Cost of running into a line that was not prefetched.
        prefetch_miss_cycles: u32 = 14, 0..=1000;
        /// Delay of a load or store that meets a DMA access; a free cycle after it hides one.
        dma_conflict_cycles: f64 = 1.6, 0..=100;
    }

    /// Each SPE's memory flow controller.
    mfc: Mfc {
        /// Entries in the command queue.
        queue_commands: u32 = 16, 1..=256;
        /// Entries in the proxy queue, through which other processors give commands.
        proxy_queue_commands: u32 = 8, 1..=256;
        /// Bus requests of up to 128 bytes that may be in flight.
        outstanding_requests: u32 = 16, 1..=256;
        /// From a command's arrival to its first bus request.
        command_cycles: u32 = 30, 1..=100_000;
        /// Least time between two bus requests.
        request_cycles: u32 = 2, 1..=100_000;
        /// From a request's end until its slot takes another.
        slot_reuse_cycles: u32 = 33, 0..=100_000;
        /// Least time between the starts of two list elements.
        list_element_cycles: u32 = 57, 0..=100_000;
        /// From a tag group's end, or the request for its status, to the status.
        tag_status_cycles: u32 = 30, 0..=100_000;
        /// An atomic command on a line that this SPE already holds.
        atomic_cycles: u32 = 162, 1..=100_000;
        /// Least time between two DMA accesses to a local store.
        local_store_line_cycles: f64 = 10.7, 0..=100_000;
    }

    /// The element interconnect bus of each chip.
    bus: Bus {
        /// Core cycles in one bus cycle.
        clock_cycles: f64 = 2.0, 0.01..=1000;
        /// Data rings in each direction.
        rings_each_way: u32 = 2, 1..=8;
        /// Width of a ring and of a ramp.
        width_bytes: u32 = 16, 1..=128;
        /// Least time between two starts on one ring.
        ring_start_bus_cycles: f64 = 3.0, 0..=1000;
        /// Pause of a ramp between two transfers.
        ramp_gap_bus_cycles: f64 = 0.6, 0..=1000;
        /// Time to pass one ramp.
        hop_bus_cycles: f64 = 1.0, 0..=1000;
        /// Time for which a request to a local store holds the command bus.
        snoop_bus_cycles: f64 = 1.0, 0..=1000;
        /// The same for coherent main memory.
        coherent_snoop_bus_cycles: f64 = 2.0, 0..=1000;
        /// From a request to the combined answer of all units.
        command_bus_cycles: f64 = 50.0, 0..=100_000;
    }

    /// Main memory.
    memory: Memory {
        /// Size, over all chips.
        size_mib: u32 = 1024, 1..=3840;
        /// Blocks of this size belong to each chip in turn.
        interleave_kib: u32 = 524_288, 1..=3_932_160;
        /// Peak rate of each chip's controller, shared by reads and writes.
        bandwidth_gb_s: f64 = 25.6, 0.01..=10_000;
        /// The share of the peak that refresh and bank conflicts leave to reads.
        read_efficiency: f64 = 0.92, 0.01..=1;
        /// The same for writes.
        write_efficiency: f64 = 0.885, 0.01..=1;
        /// Requests that can wait in the controller. The rest are refused, and retry.
        queue_requests: u32 = 4, 1..=4096;
        /// Retries that compete for each free place. The oldest wins.
        retry_contenders: u32 = 2, 1..=64;
        /// From the start of a read until its data is at the ramp.
        read_cycles: u32 = 317, 0..=100_000;
        /// From the start of a write until the controller takes its data.
        write_cycles: u32 = 116, 0..=100_000;
    }

    /// The PPE.
    ppe: Ppe {
        /// Latency of adds, logic and shifts.
        integer_cycles: u32 = 2, 1..=1000;
        /// Latency of a word multiply, which blocks the pipeline.
        multiply_cycles: u32 = 11, 1..=1000;
        /// The same for a doubleword multiply.
        long_multiply_cycles: u32 = 14, 1..=1000;
        /// An integer division blocks it for this long, and a cycle for each bit of the quotient.
        divide_cycles: u32 = 15, 1..=1000;
        /// The most that a division of words takes.
        most_divide_cycles: u32 = 38, 1..=1000;
        /// The same for doublewords.
        most_long_divide_cycles: u32 = 70, 1..=1000;
        /// Time for which a microcoded instruction blocks the pipeline.
        microcode_cycles: u32 = 11, 1..=1000;
        /// Added for each word that microcode loads or stores.
        microcode_word_cycles: u32 = 4, 0..=1000;
        /// Time for which reading the time base blocks the pipeline.
        timebase_read_cycles: u32 = 46, 1..=1000;
        /// The same for a move from or to the FPSCR or the VSCR.
        status_move_cycles: u32 = 31, 1..=1000;
        /// Time for which `sync` or `lwsync` holds its thread.
        barrier_cycles: u32 = 41, 1..=10_000;
        /// Latency of scalar floating point.
        float_cycles: u32 = 10, 1..=1000;
        /// Latency of `fdiv`, which blocks the floating-point unit.
        float_divide_cycles: u32 = 74, 1..=1000;
        /// The same for `fsqrt`.
        float_root_cycles: u32 = 84, 1..=1000;
        /// Latency of simple and permuting VMX instructions.
        vector_cycles: u32 = 4, 1..=1000;
        /// Latency of VMX multiplies and sums.
        vector_multiply_cycles: u32 = 9, 1..=1000;
        /// Latency of VMX floating point.
        vector_float_cycles: u32 = 12, 1..=1000;
        /// Latency of VMX estimates.
        vector_estimate_cycles: u32 = 14, 1..=1000;
        /// How much earlier than other operands an address must be ready.
        address_lead_cycles: u32 = 3, 0..=1000;
        /// From a store to a load of the same bytes.
        store_to_load_cycles: u32 = 49, 0..=1000;
        /// Size of the L1 data cache.
        l1_kib: u32 = 32, 1..=65_536;
        /// Associativity of the L1.
        l1_ways: u32 = 4, 1..=64;
        /// From a load that hits the L1 to a load that depends on it.
        l1_cycles: u32 = 5, 1..=1000;
        /// Size of the L1 instruction cache.
        l1i_kib: u32 = 32, 1..=65_536;
        /// Its associativity.
        l1i_ways: u32 = 2, 1..=64;
        /// Size of the L2 cache.
        l2_kib: u32 = 512, 1..=65_536;
        /// Associativity of the L2.
        l2_ways: u32 = 8, 1..=64;
        /// The same for a hit in the L2.
        l2_cycles: u32 = 41, 1..=10_000;
        /// The least for a miss in both caches; a busy or slow bus or memory makes it longer.
        memory_cycles: u32 = 443, 1..=100_000;
        /// Misses of the L2 that may be in flight.
        outstanding_misses: u32 = 6, 1..=64;
        /// Fetch time after a branch that is predicted taken.
        taken_branch_cycles: u32 = 8, 1..=1000;
        /// Fetch time after a branch that is predicted not taken.
        untaken_branch_cycles: u32 = 4, 1..=1000;
        /// Cost of a mispredicted branch.
        branch_miss_cycles: u32 = 25, 1..=1000;
        /// Two-bit counters in the branch predictor.
        predictor_entries: u32 = 4096, 1..=1_048_576;
        /// Branch outcomes that the predictor remembers.
        history_bits: u32 = 6, 0..=20;
        /// Return addresses that it remembers.
        link_stack_entries: u32 = 4, 0..=64;
        /// The longest wait for an operand, within a pair, that stops the other hardware thread too.
        shared_stall_cycles: u32 = 4, 0..=1000;
        /// Least time between two pairs of a low-priority thread, beside a normal one.
        low_priority_cycles: u32 = 32, 0..=1000;
        /// Time to read one of an SPE's registers, such as a mailbox.
        spe_read_cycles: u32 = 290, 1..=1_000_000;
        /// Time to write one.
        spe_write_cycles: u32 = 145, 1..=1_000_000;
    }

    /// What Linux costs a PowerPC program. These are estimates, with no measurement behind them.
    os: Os {
        /// Any system call.
        system_call_cycles: u32 = 400, 0..=1_000_000_000;
        /// Added for each KiB that it copies, or that is loaded into a local store.
        copy_kib_cycles: u32 = 1000, 0..=1_000_000_000;
        /// Added for starting a thread.
        new_thread_cycles: u32 = 100_000, 0..=1_000_000_000;
        /// Giving a hardware thread to a thread that has waited.
        thread_switch_cycles: u32 = 4000, 0..=1_000_000_000;
        /// How long a thread runs while another waits for its hardware thread.
        time_slice_cycles: u32 = 3_200_000, 10_000..=1_000_000_000;
        /// How long after a process first asks for an SPE context it can have one.
        first_context_cycles: u32 = 0, 0..=1_000_000_000;
        /// Added for creating an SPE context.
        new_context_cycles: u32 = 600_000, 0..=1_000_000_000;
        /// Added when a context first runs, and when it takes an SPE from another.
        context_switch_cycles: u32 = 100_000, 0..=1_000_000_000;
        /// Added each time that an SPU is started.
        start_cycles: u32 = 3000, 0..=1_000_000_000;
    }
}
