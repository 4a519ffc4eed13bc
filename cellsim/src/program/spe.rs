//! What only an SPE can do: channels, and through them DMA, mailboxes and signals.

use super::backend::{Channels, Hidden, Paid, Timing};
use super::{Condition, Cpu, Operand, Scalar};
use crate::dma::{MAX_TRANSFER_BYTES, opcode};
use crate::isa::Op;
use crate::{Channel, Site};

use std::panic::Location;

/// Charges a channel write, and gives its word back if the back end has yet to take it.
#[track_caller]
fn start_write<'a, S: Spe>(
    spe: &'a S,
    channel: Channel,
    value: impl Operand<'a, S>,
) -> Option<u32> {
    let value = value.load(spe);
    spe.timing().channel(Op::Wrch, channel, [value.stamp], Location::caller());
    (!spe.write_at_once(channel, Paid(value.word))).then_some(value.word)
}

#[track_caller]
fn write_parameters<'a, S: Spe>(spe: &'a S, parameters: [Scalar<'a, S>; 4]) {
    for (channel, value) in
        [Channel::LSA, Channel::EAL, Channel::SIZE, Channel::TAG].into_iter().zip(parameters)
    {
        start_write(spe, channel, value);
    }
}

#[track_caller]
fn command<'a, S: Spe>(
    spe: &'a S,
    parameters: [Scalar<'a, S>; 4],
    code: u32,
) -> impl Future<Output = ()> {
    let code = spe.scalar(code);
    write_parameters(spe, parameters);
    spe.spu_writech(Channel::COMMAND, code)
}

async fn read<'a, S: Spe>(
    spe: &'a S,
    op: Op,
    channel: Channel,
    place: &'static Location<'static>,
) -> Scalar<'a, S> {
    let issued = spe.timing().channel(op, channel, [], place);
    let Hidden(word) = match op {
        Op::Rdch => spe.read_channel(channel, Site::Source(place)).await,
        _ => spe.channel_count(channel, Site::Source(place)).await,
    };
    Scalar { word, stamp: spe.timing().after_wait(issued), cpu: spe }
}

macro_rules! transfers {
    ($(#[doc = $doc:literal] $name:ident($remote:ident, $size:ident) $code:expr;)*) => {$(
        #[doc = $doc]
        #[track_caller]
        fn $name<'a>(
            &'a self,
            local: Scalar<'a, Self>,
            $remote: impl Operand<'a, Self>,
            $size: impl Operand<'a, Self>,
            tag: impl Operand<'a, Self>,
        ) -> impl Future<Output = ()> {
            command(self, [local, $remote.load(self), $size.load(self), tag.load(self)], $code)
        }
    )*};
}

/// An SPE, under the names of the SDK. Effective addresses have 32 bits.
///
/// Whatever may wait for the rest of the machine is a future: `.await` it at once.
pub trait Spe: Cpu + Channels {
    /// This worker's number, from 0.
    fn id(&self) -> Scalar<'_, Self> {
        Scalar { word: self.worker_number().0, stamp: self.timing().at_entry(), cpu: self }
    }

    /// Writes a channel, waiting while it is full.
    #[track_caller]
    fn spu_writech<'a>(
        &'a self,
        channel: Channel,
        value: impl Operand<'a, Self>,
    ) -> impl Future<Output = ()> {
        let (unfinished, site) = (start_write(self, channel, value), Site::caller());
        async move {
            if let Some(word) = unfinished {
                self.write_channel(channel, word, site).await;
            }
        }
    }

    /// Reads a channel, waiting while it is empty.
    #[track_caller]
    fn spu_readch(&self, channel: Channel) -> impl Future<Output = Scalar<'_, Self>> {
        read(self, Op::Rdch, channel, Location::caller())
    }

    /// The entries that a channel has to read, or its room to write.
    #[track_caller]
    fn spu_readchcnt(&self, channel: Channel) -> impl Future<Output = Scalar<'_, Self>> {
        read(self, Op::Rchcnt, channel, Location::caller())
    }

    /// One round of a polling loop: waits until mail, a signal or data has arrived since the last wait.
    #[track_caller]
    fn poll(&self) -> impl Future<Output = ()> {
        self.jump();
        self.idle(Site::caller())
    }

    /// Takes a word from the inbound mailbox.
    #[track_caller]
    fn spu_read_in_mbox(&self) -> impl Future<Output = Scalar<'_, Self>> {
        self.spu_readch(Channel::INBOUND_MAILBOX)
    }

    /// Sends a word to the PPE.
    #[track_caller]
    fn spu_write_out_mbox<'a>(&'a self, word: impl Operand<'a, Self>) -> impl Future<Output = ()> {
        self.spu_writech(Channel::OUTBOUND_MAILBOX, word)
    }

    transfers! {
        /// Starts to copy `bytes` from an effective address into the local store.
        mfc_get(remote, bytes) opcode::GET;
        /// A get that waits for the earlier commands of its tag.
        mfc_getf(remote, bytes) opcode::GET + opcode::FENCE;
        /// A fenced get that also holds back the later commands of its tag.
        mfc_getb(remote, bytes) opcode::GET + opcode::BARRIER;
        /// Starts to copy `bytes` from the local store to an effective address.
        mfc_put(remote, bytes) opcode::PUT;
        /// A put that waits for the earlier commands of its tag.
        mfc_putf(remote, bytes) opcode::PUT + opcode::FENCE;
        /// A fenced put that also holds back the later commands of its tag.
        mfc_putb(remote, bytes) opcode::PUT + opcode::BARRIER;
        /// Gathers the pieces of a list. Each element is two words: a size and an effective address.
        mfc_getl(list, list_bytes) opcode::GET + opcode::LIST;
        /// Scatters to the pieces of a list.
        mfc_putl(list, list_bytes) opcode::PUT + opcode::LIST;
    }

    /// Any MFC command, by its [`opcode`].
    #[track_caller]
    fn spu_mfcdma32<'a>(
        &'a self,
        local: Scalar<'a, Self>,
        remote: impl Operand<'a, Self>,
        bytes: impl Operand<'a, Self>,
        tag: impl Operand<'a, Self>,
        opcode: u32,
    ) -> impl Future<Output = ()> {
        command(self, [local, remote.load(self), bytes.load(self), tag.load(self)], opcode)
    }

    /// A get or a put of any multiple of 16 bytes, as several commands.
    #[track_caller]
    fn mfc_large<'a>(
        &'a self,
        local: Scalar<'a, Self>,
        remote: Scalar<'a, Self>,
        bytes: Scalar<'a, Self>,
        tag: impl Operand<'a, Self>,
        opcode: u32,
    ) -> impl Future<Output = ()> {
        let (tag, most, site) = (tag.load(self), self.scalar(MAX_TRANSFER_BYTES), Site::caller());
        async move {
            for done in self.range(0, bytes, most).unhinted() {
                write_parameters(
                    self,
                    [local + done, remote + done, (bytes - done).min(most), tag],
                );
                start_write(self, Channel::COMMAND, opcode);
                self.write_channel(Channel::COMMAND, opcode, site.clone()).await;
            }
        }
    }

    /// Waits until every tag in `mask` is idle. Tag n has the mask `1 << n`.
    #[track_caller]
    fn mfc_wait<'a>(&'a self, mask: impl Operand<'a, Self>) -> impl Future<Output = ()> {
        start_write(self, Channel::WRITE_TAG_MASK, mask);
        let (request, status) =
            (self.spu_writech(Channel::TAG_UPDATE, 2), self.spu_readch(Channel::TAG_STATUS));
        async move {
            request.await;
            status.await;
        }
    }

    /// Gets the 128-byte line at `remote` and reserves it. It has arrived when this ends.
    #[track_caller]
    fn mfc_getllar<'a>(
        &'a self,
        local: Scalar<'a, Self>,
        remote: Scalar<'a, Self>,
    ) -> impl Future<Output = ()> {
        let status = atomic(self, local, remote, opcode::GETLLAR);
        async move { _ = status.await }
    }

    /// Puts a reserved line back. The condition holds if nobody else has stored to it meanwhile.
    #[track_caller]
    fn mfc_putllc<'a>(
        &'a self,
        local: Scalar<'a, Self>,
        remote: Scalar<'a, Self>,
    ) -> impl Future<Output = Condition<'a, Self>> {
        let status = atomic(self, local, remote, opcode::PUTLLC);
        async move { status.await.is_zero() }
    }

    /// Atomically replaces the word at `remote` by `change` of it, and returns the old word.
    /// `line` is 128 aligned bytes of the local store.
    fn atomic_update<'a>(
        &'a self,
        line: Scalar<'a, Self>,
        remote: Scalar<'a, Self>,
        change: impl Fn(Scalar<'a, Self>) -> Scalar<'a, Self>,
    ) -> impl Future<Output = Scalar<'a, Self>> {
        async move {
            let (word, remote, retry) =
                (line + (remote & 127), remote & !127, self.unhinted_loop());
            loop {
                self.mfc_getllar(line, remote).await;
                let old = word.load_word(0);
                word.store_word(0, change(old));
                if !retry.repeat_if(!self.mfc_putllc(line, remote).await) {
                    return old;
                }
            }
        }
    }
}

#[inline(always)]
#[track_caller]
fn atomic<'a, S: Spe>(
    spe: &'a S,
    local: Scalar<'a, S>,
    remote: Scalar<'a, S>,
    code: u32,
) -> impl Future<Output = Scalar<'a, S>> {
    start_write(spe, Channel::LSA, local);
    start_write(spe, Channel::EAL, remote);
    let (command, status) =
        (spe.spu_writech(Channel::COMMAND, code), spe.spu_readch(Channel::ATOMIC_STATUS));
    async move {
        command.await;
        status.await
    }
}

impl<S: Channels> Spe for S {}
