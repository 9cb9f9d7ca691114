"""An archive from elsewhere is unpacked where it is told to go, or not at all."""

import io
import tarfile

from command import CommandTest

UNPACK = "-c", "import shutil; shutil.unpack_archive('given.tar', 'out')"


class ArchivesTest(CommandTest):
    def pack(self, *members, mode="w"):
        """Each member is a name, then for a link its type and target."""
        with tarfile.open(self.folder / "given.tar", mode) as archive:
            for name, *link in members:
                info = tarfile.TarInfo(name)
                info.type, info.linkname = link or (tarfile.REGTYPE, "")
                archive.addfile(info, io.BytesIO())

    def test_a_member_cannot_leave_the_destination(self):
        for members in ([["../escaped"]], [[str(self.folder / "escaped")]],
                        [["up", tarfile.SYMTYPE, ".."], ["up/escaped"]]):
            with self.subTest(members):
                self.pack(*members)
                self.assert_fails(1, "to outside the destination is not supported", *UNPACK)
                self.assertFalse((self.folder / "escaped").exists())

    def test_a_file_replaces_a_link_and_not_its_target(self):
        self.write("kept", "words")
        self.pack(["name", tarfile.SYMTYPE, "../kept"], ["name"])
        self.assert_prints("", *UNPACK)
        self.assertEqual([(self.folder / name).read_text() for name in ("kept", "out/name")], ["words", ""])

    def test_other_compressions_are_named(self):
        for compression in "bz2", "xz":
            self.pack(["name"], mode="w:" + compression)
            self.assert_fails(1, f"{compression} compression is not supported", *UNPACK)
