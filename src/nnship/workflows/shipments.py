"""Which bundle each device gets, built once however many devices share it."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from nnship.boards.catalog import load_profile
from nnship.boards.profile import Profile
from nnship.boards.systems import is_older, on_system_of
from nnship.devices.inventory import Entry
from nnship.devices.probe.profiles import best_profile, known_profiles, live_profile
from nnship.devices.releases.fit import lacking_for
from nnship.devices.releases.shipment import Shipment, shipment_of
from nnship.errors import DeviceError, NnshipError
from nnship.plan.components import component_for, why_not, with_what_fits
from nnship.plan.plan import make_plan
from nnship.progress import Progress
from nnship.workflows.application import application_in, check_runtime, ensure_release
from nnship.workflows.build import BuildOptions
from nnship.workflows.fleet import Session


class Shipments:
    """The bundles of a run. A device's board is its entry's, or the only one named, or else the one that matches."""

    def __init__(
        self,
        boards: Sequence[Profile],
        options: BuildOptions,
        progress: Progress,
        components: Sequence[str] = (),
        optional_components: Sequence[Sequence[str]] = (),
    ) -> None:
        self._components = components, optional_components
        self._boards, self._options, self._progress = boards, options, progress
        self._made: list[tuple[Profile, Shipment | NnshipError]] = []
        self._making = threading.Lock()

    def prepare(self, entries: Sequence[Entry]) -> None:
        """Builds what is known to be needed, so that no board waits, locked, for a compiler."""
        for name in dict.fromkeys(entry.board for entry in entries):
            if board := self._named(name):
                self._for_board(with_what_fits(board, *self._components))

    def for_session(self, session: Session) -> Shipment:
        name, live = session.entry.name, live_profile(session.entry.name, session.facts)
        board = self._named(session.entry.board) or best_profile(live, self._boards or known_profiles())
        if board is None:
            among = f"none of {', '.join(each.name for each in self._boards)}" if self._boards else "no profile"
            raise DeviceError(f"{name} matches {among}", "give --board, or write its profile with `probe --save NAME`")
        board, (needed, optional) = self._as_it_is(board, live), self._components
        usable = [group for group in optional if not why_not(board, group) and self._runs(board, group, session)]
        return self._for_board(with_what_fits(board, needed, usable))

    def _runs(self, board: Profile, group: Sequence[str], session: Session) -> bool:
        """Whether the live board can run these optional components. One that cannot would fail the whole deploy."""
        files = [file for name in group for file in component_for(name, board).files]
        if lacking := lacking_for(files, session.facts):
            self._progress.note(f"{session.entry.name} has no {lacking}, so it goes without {' and '.join(group)}")
        return not lacking

    def _as_it_is(self, board: Profile, live: Profile) -> Profile:
        """The profile with what the live board has, where that changes the bundle. A newer OS alone does not."""
        if board.abi != live.abi or not live.glibc:
            return board
        needed, optional = self._components
        is_python = (application := application_in(self._options)) and application.is_python
        if live.python and (is_python or board.adjusted(chain(needed, *optional)).uses_python):
            board = replace(board, python=live.python)
        if live.page_size > board.page_size:
            board = replace(board, page_size=live.page_size)
        adapted = on_system_of(board, live)
        if is_older(live, board):  # with a toolchain of the user's choice, the audit decides
            return board if board.toolchain or board.sysroot else adapted
        return (
            adapted
            if any(why_not(board, each) and not why_not(adapted, each) for each in (needed, *optional))
            else board
        )

    def _named(self, name: str | None) -> Profile | None:
        return load_profile(name) if name else self._boards[0] if len(self._boards) == 1 else None

    def _for_board(self, board: Profile) -> Shipment:
        with self._making:
            made = next((made for known, made in self._made if known == board), None)
            if made is None:
                try:
                    check_runtime(application_in(self._options), board)
                    bundle = ensure_release(make_plan(board), self._options, self._progress)
                    made = shipment_of(bundle.root, bundle.sha256)
                except NnshipError as error:
                    made = error
                self._made.append((board, made))
        if isinstance(made, NnshipError):
            raise made
        return made
