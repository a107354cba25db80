package main

import (
	"fmt"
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

// start starts the operator that is measured and, the first time, those of the other shards. Those run until the cluster stops.
func (env *environment) start(args ...string) (err error) {
	selector := func(shard int) string { return fmt.Sprintf("--watch-label-selector=%s=%d", shardLabel, shard) }
	for len(env.otherShards) < env.load.shards-1 {
		other, err := env.startProcess(selector(len(env.otherShards) + 1))
		if err != nil {
			return err
		}
		env.otherShards = append(env.otherShards, other)
	}
	if env.load.shards > 1 {
		args = append(args, selector(0))
	}
	env.operator, err = env.startProcess(args...)
	return err
}

// startProcess gives every contender the admin's kubeconfig, so that the API server treats them alike.
func (env *environment) startProcess(args ...string) (*operator, error) {
	dir, err := env.cluster.TempDir("operator")
	if err != nil {
		return nil, err
	}
	// The log goes to a file, because copying from a pipe would take CPU time from the stand-ins.
	log, err := os.CreateTemp(dir, "log")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	start := env.cluster.StartOperator
	if env.who.isPeer() {
		start = env.cluster.StartProgram
	}
	o := &operator{started: time.Now(), logPath: log.Name()}
	if o.Process, err = start(env.who.binary, env.cluster.AdminKubeconfig, log, slices.Concat(env.who.args, args)...); err != nil {
		return nil, err
	}
	o.proc, err = procfs.NewProc(o.Pid())
	return o, err
}

// cpuSeconds returns user plus system time, in steps of 10 ms.
func (o *operator) cpuSeconds() (float64, error) {
	stat, err := o.proc.Stat()
	return stat.CPUTime(), err
}

// recordPeak raises a figure to the operator's peak resident memory so far.
func (env *environment) recordPeak(key figure) error {
	status, err := env.operator.proc.NewStatus()
	if err == nil {
		env.figures[key] = max(env.figures[key], float64(status.VmHWM)/(1<<20))
		env.figures[binaryMiB] = max(env.figures[binaryMiB], float64(status.RssFile)/(1<<20))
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
