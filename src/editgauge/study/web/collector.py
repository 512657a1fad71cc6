"""Taking answers, so that none is lost or doubled. It knows nothing of HTTP."""

from editgauge.core.text import read_text
from editgauge.study.folder import PROTOCOL_FILE, Study, open_study
from editgauge.study.links import ORGANISER, PREVIEW, digest_token, make_token, user_key
from editgauge.study.store import Slot, Store


class VoteCollector:
    """A study that is open for votes, for one thread at a time."""

    def __init__(self, study: Study, store: Store) -> None:
        self._store, self._key = store, user_key()
        self._adopt(study)

    def _adopt(self, study: Study) -> None:
        with self._store.transaction():
            study.assign_in(self._store)
        self.study = study
        self._settled = False
        self._read_raters()

    def _read_raters(self) -> None:
        store = self._store
        with store.transaction():
            self._changes = store.outside_changes()
            raters, salt = store.linked(), store.salt()
            holders = (ORGANISER, *raters, *(PREVIEW + rater for rater in raters))
            tokens = {holder: make_token(self._key, salt, holder) for holder in holders}
            store.add_links(tokens)
            self._holders = store.link_holders()
            self.slots = store.slots()
        self.organiser_token = tokens[ORGANISER]
        self.tokens = {rater: tokens[rater] for rater in raters}
        self.previews = {rater: tokens[PREVIEW + rater] for rater in raters}
        self._keys = {(r, slot.key): slot for r, slots in self.slots.items() for slot in slots}

    @property
    def is_frozen(self) -> bool:
        """Whether the protocol is final."""
        return self._store.frozen_digest() is not None

    def refresh(self) -> None:
        """Follow new raters, and up to the first vote edits to the protocol.

        Raises:
            InputError: An edit left the protocol incomplete.
        """
        if self._store.outside_changes() != self._changes:
            self._read_raters()
        if self._settled:
            return
        digest, folder = self.study.protocol_digest, self.study.path
        if self._store.frozen_digest() == digest:
            self._settled = True
        elif read_text(folder / PROTOCOL_FILE)[0] != self.study.protocol_text:
            self._adopt(open_study(folder))

    def rater(self, token: str) -> str | None:
        """Return whose link or preview this is."""
        rater = self._holder(token).removeprefix(PREVIEW)
        return rater if rater in self.tokens else None

    def was_replaced(self, token: str) -> bool:
        """Tell whether this was the link of a rater whose items went to another."""
        return self._holder(token) in self.slots.keys() - self.tokens.keys()

    def is_preview(self, token: str) -> bool:
        """Tell whether this link shows a rater's items without recording."""
        return self._holder(token).startswith(PREVIEW)

    def is_organiser(self, token: str) -> bool:
        """Tell whether this is the organiser's link."""
        return self._holder(token) == ORGANISER

    def _holder(self, token: str) -> str:
        return self._holders.get(digest_token(token), "")

    def slot(self, rater: str, key: str) -> Slot | None:
        """Return the slot with that key, if it is this rater's."""
        return self._keys.get((rater, key))

    def progress(self, rater: str) -> tuple[int, int]:
        """Return a rater's revision, which their next answer must quote, and their items done."""
        return self._store.progress(rater)

    def record(
        self, rater: str, revision: int, key: str, answer: str | None, seconds: float | None = None
    ) -> bool:
        """Answer the rater's next slot, or with None undo their last answer.

        Returns:
            True once it is on the disk, whether from this call or from an equal one before.
            False if the rater has moved on since `revision`, as in another tab.
        """
        if (slot := self.slot(rater, key)) is None:
            return False
        store = self._store
        with store.transaction():
            events, done = store.progress(rater)
            if revision != events:
                return store.has_event(rater, revision, slot.position, answer)
            if slot.position != (done if answer is None else done + 1):
                return False
            if not self._settled:
                self.study.freeze_in(store)
            store.add_event(rater, revision, slot.position, answer, seconds)
        return True
