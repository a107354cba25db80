package main

import (
	"os"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"hashboard.dev/hashboard/test/cluster"
)

// operator is one run of a contender's binary.
type operator struct {
	*cluster.Process
	started time.Time
	logPath string
	proc    procfs.Proc
}

// start gives every contender the admin's kubeconfig, so that the API server treats them alike.
func (a *arena) start(args ...string) error {
	dir, err := a.cluster.TempDir("operator")
	if err != nil {
		return err
	}
	// A file, since copying from a pipe would take time from the stand-ins.
	log, err := os.CreateTemp(dir, "log")
	if err != nil {
		return err
	}
	defer log.Close()

	start := a.cluster.StartOperator
	if a.who.isPeer() {
		start = a.cluster.StartProgram
	}
	o := &operator{started: time.Now(), logPath: log.Name()}
	if o.Process, err = start(a.who.binary, a.cluster.AdminKubeconfig, log, slices.Concat(a.who.args, args)...); err != nil {
		return err
	}
	a.operator = o
	o.proc, err = procfs.NewProc(o.Pid())
	return err
}

// cpuSeconds is user and system time together, in steps of 10 ms.
func (o *operator) cpuSeconds() (float64, error) {
	stat, err := o.proc.Stat()
	return stat.CPUTime(), err
}

// notePeak raises a figure to the operator's peak resident memory so far.
func (a *arena) notePeak(key figure) error {
	status, err := a.operator.proc.NewStatus()
	if err == nil {
		a.figures[key] = max(a.figures[key], float64(status.VmHWM)/(1<<20))
	}
	return err
}

func (o *operator) logTail() string {
	const tailBytes = 4096
	log, err := os.ReadFile(o.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log[max(0, len(log)-tailBytes):])
}
