"""A git repository of a module."""

import subprocess

from support.project import write_files


class Repository:
    def __init__(self, root):
        self.root, self.url = root, f"git::file://{root}"
        root.mkdir(parents=True)
        self.git("init", "--initial-branch=main")

    def git(self, *words):
        command = ["git", "-c", "user.name=tests", "-c", "user.email=tests@deed.test", *words]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, text=True
        ).stdout.strip()

    def release(self, tag, files):
        """Gives the commit."""
        write_files(self.root, files)
        self.git("add", "--all")
        self.git("commit", "--no-gpg-sign", "--message", tag)
        self.git("tag", "--force", "--no-sign", tag)
        return self.git("rev-parse", "HEAD")
