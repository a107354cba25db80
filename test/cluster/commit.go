package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ErrNoCommit means that the checkout's history doesn't have a commit, as in a shallow clone or an archive.
var ErrNoCommit = errors.New("git can't read the commit")

// BuildCommit returns a folder with the files of a commit, and the binary hashboard built from them.
// The folder is kept under bin, so only the first call builds.
func BuildCommit(commit string) (string, error) {
	// The underscore hides the folder from `go build ./...`.
	dir, args := filepath.Join(Root(), "bin", "_commit-"+commit), []string{"build", "-buildvcs=false", "-o", "hashboard"}
	// With the same flags as the caller, the dependencies are in the build cache already.
	if raceDetectorOn() {
		dir, args = dir+"-race", append(args, "-race")
	}
	if exists(dir) {
		return dir, nil
	}
	if _, err := output(Root(), nil, "git", "cat-file", "-e", commit+"^{commit}"); err != nil {
		return "", fmt.Errorf("%w %s: %w", ErrNoCommit, commit, err)
	}
	archive, err := output(Root(), nil, "git", "archive", commit)
	if err != nil {
		return "", err
	}

	// The build happens in another folder, so that an interrupted one is never taken for finished.
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), "_build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if _, err := output(staging, archive, "tar", "-xf", "-"); err != nil {
		return "", err
	}
	if _, err := output(staging, nil, "go", args...); err != nil {
		return "", err
	}
	return dir, os.Rename(staging, dir)
}

// output runs a program in dir. It returns standard output, and puts standard error in the error.
func output(dir string, stdin []byte, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}
