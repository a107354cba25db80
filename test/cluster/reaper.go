package cluster

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// reaperScript blocks until its standard input closes, which the kernel sees to however the parent
// ends. It then kills the process group named in each pid file, and removes the folder.
const reaperScript = `
trap '' HUP INT TERM
read -r _
for file in "$1"/*.pid; do
	[ -f "$file" ] && read -r pid <"$file" && kill -s KILL -- "-$pid"
done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }
`

// reaper is a shell that cleans up after a parent that was killed or timed out. Unlike Linux's
// parent-death signal it also works on macOS, removes files, and covers what envtest starts.
type reaper struct {
	dir      string // holds all the cluster's files
	cmd      *exec.Cmd
	lifeline io.Closer
}

func startReaper() (*reaper, error) {
	dir, err := os.MkdirTemp("", "hashboard-cluster-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", "-c", reaperScript, "hashboard-reaper", dir)
	// It has to outlive a signal to the parent's whole group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the reaper: %w", err), os.Remove(dir))
	}
	return &reaper{dir: dir, cmd: cmd, lifeline: lifeline}, nil
}

// track lists a process that leads its own group.
func (r *reaper) track(key string, pid int) error {
	return os.WriteFile(r.pidFile(key), []byte(strconv.Itoa(pid)+"\n"), 0o600)
}

// forget unlists a process that has exited, since its ID may be given to another.
func (r *reaper) forget(key string) {
	_ = os.Remove(r.pidFile(key))
}

// launcher returns a script that tracks itself under the program's name and then becomes the
// program. envtest has no other way to tell the IDs of its processes.
func (r *reaper) launcher(program string) (string, error) {
	name := filepath.Base(program)
	path := filepath.Join(r.dir, name)
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --help ] || echo $$ >%s\nexec %s \"$@\"\n",
		shellQuote(r.pidFile(name)), shellQuote(program))
	return path, os.WriteFile(path, []byte(script), 0o700)
}

// finish has the reaper clean up now, and waits for it.
func (r *reaper) finish() error {
	if err := errors.Join(r.lifeline.Close(), r.cmd.Wait()); err != nil {
		return fmt.Errorf("remove %s: %w", r.dir, err)
	}
	return nil
}

func (r *reaper) pidFile(key string) string { return filepath.Join(r.dir, key+".pid") }

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
