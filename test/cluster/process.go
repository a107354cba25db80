package cluster

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Process is a program that runs until it is stopped, or its cluster is.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error // how it exited; set before done closes
}

func (c *Cluster) spawn(cmd *exec.Cmd, log io.Writer) (*Process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil, errors.New("the cluster has been stopped")
	}

	cmd.Stdout, cmd.Stderr = log, log
	// In a group of its own, Ctrl-C doesn't reach it, so the parent decides the order of shutdown.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	key := strconv.Itoa(p.Pid())
	trackErr := c.reaper.track(key, p.Pid())
	go func() {
		p.err = cmd.Wait()
		c.reaper.forget(key)
		close(p.done)
	}()
	if trackErr != nil {
		return nil, errors.Join(trackErr, p.Kill())
	}
	c.processes = append(c.processes, p)
	return p, nil
}

// Pid returns the process ID.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the process has exited and all its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop sends SIGTERM and waits. It returns an error if the process exited with a failure status,
// now or earlier, or had to be killed.
func (p *Process) Stop() error {
	if err := p.signal(syscall.SIGTERM); err != nil {
		return err
	}
	name := filepath.Base(p.cmd.Path)
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		return errors.Join(fmt.Errorf("%s ignored SIGTERM for %s", name, stopTimeout), p.Kill())
	}
	// Death by signal is no failure: it was killed on purpose, or stopped before it set up a handler.
	if p.err != nil && p.cmd.ProcessState.ExitCode() >= 0 {
		return fmt.Errorf("%s: %w", name, p.err)
	}
	return nil
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() error {
	if err := p.signal(syscall.SIGKILL); err != nil {
		return err
	}
	<-p.done
	return nil
}

func (p *Process) signal(signal os.Signal) error {
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

func (p *Process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}
