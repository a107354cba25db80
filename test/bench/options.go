package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

// contender is an operator to measure. It serves Grafana and GrafanaDashboard in version v1beta1 of its group.
type contender struct {
	name, binary, group string
	args                []string
	// crds is empty for Hashboard, whose CRDs every cluster has.
	crds string
	// labels go on the ConfigMaps that hold dashboards.
	labels map[string]string
}

var floor = contender{name: "floor", group: api.GroupVersion.Group}

func (c contender) isFloor() bool { return c.binary == "" }
func (c contender) isPeer() bool  { return c.crds != "" }

type options struct {
	scenarios, phases             []string
	sizes                         []int
	unrelated, repeat, edits      int
	grafana                       standin.Profile
	resyncPeriod, timeout         time.Duration
	ours, peer                    contender
	jsonPath, svgPath, profileDir string
	// earlier names JSON reports to print instead of running the benchmark.
	earlier []string
}

func (o options) runs(phase string) bool { return slices.Contains(o.phases, phase) }

func parseOptions(args []string, usage io.Writer) (options, error) {
	o := options{
		scenarios: []string{"base"}, phases: phaseNames(), sizes: []int{1000}, grafana: standin.Profiles[len(standin.Profiles)-1],
		ours: contender{name: "Hashboard", group: api.GroupVersion.Group},
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(usage)
	flags.Usage = func() {
		fmt.Fprintln(usage, "Usage: bench [flags]                  measure\n       bench [flags] REPORT.json...   present earlier runs together")
		flags.PrintDefaults()
	}

	choice := func(name, fallback string, into *[]string, known []string) {
		flags.Func(name, fmt.Sprintf("`list` of %s, or all (default %s)", strings.Join(known, ", "), fallback), func(list string) (err error) {
			*into, err = choose(list, known)
			return err
		})
	}
	choice("scenarios", "base", &o.scenarios, slices.Sorted(maps.Keys(scenarios)))
	choice("phases", "all", &o.phases, phaseNames())
	flags.Func("sizes", "`list` of numbers of dashboards; the scenario large has a tenth as many, and alerting a fifth as many rule groups (default 1000)", func(list string) (err error) {
		o.sizes, err = parseSizes(list)
		return err
	})
	flags.IntVar(&o.unrelated, "unrelated", 2000, "number of unrelated ConfigMaps, at any size")
	flags.IntVar(&o.repeat, "repeat", 1, "number of runs to take the median of")
	flags.IntVar(&o.edits, "edits", 100, "number of edits to time")
	flags.StringVar((*string)(&o.grafana), "grafana", string(o.grafana), fmt.Sprintf("the stand-in's profile, one of %v", standin.Profiles))
	flags.DurationVar(&o.resyncPeriod, "resync-period", 0, "resyncPeriod in the phase resync (default: as long as the contender's cold sync took)")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Minute, "how long one contender may take over one workload")
	flags.StringVar(&o.jsonPath, "json", "", "`file` to write the figures to")
	flags.StringVar(&o.svgPath, "svg", "", "`file` to plot the first scenario's cost against its size in")
	flags.StringVar(&o.profileDir, "pprof", "", "`folder` for CPU and heap profiles of Hashboard's cold sync, which they slow a little")

	words := func(into *[]string) func(string) error {
		return func(text string) error { *into = append(*into, strings.Fields(text)...); return nil }
	}
	flags.StringVar(&o.ours.binary, "binary", "", "Hashboard's binary (default: built from this checkout)")
	flags.Func("args", "more `arguments` for hashboard run, separated by spaces", words(&o.ours.args))
	flags.StringVar(&o.peer.binary, "peer-binary", "", "another operator's binary, which finds the cluster through KUBECONFIG")
	flags.Func("peer-args", "its `arguments`, separated by spaces", words(&o.peer.args))
	flags.StringVar(&o.peer.crds, "peer-crds", "", "file or folder with its CRDs")
	flags.StringVar(&o.peer.group, "peer-group", "", "its API group, with Grafana and GrafanaDashboard in v1beta1")
	flags.StringVar(&o.peer.name, "peer-name", "", "its name in the report (default: that of its binary)")
	flags.Func("peer-label", "`key=value` that it needs on a dashboard's ConfigMap", func(text string) (err error) {
		o.peer.labels, err = labels.ConvertSelectorToLabelsMap(text)
		return err
	})

	if err := flags.Parse(args); err != nil {
		return o, err
	}
	o.earlier = flags.Args()
	if o.peer.name == "" {
		o.peer.name = filepath.Base(o.peer.binary)
	}
	return o, o.check()
}

func (o options) check() error {
	switch {
	case !slices.Contains(standin.Profiles, o.grafana):
		return fmt.Errorf("-grafana: %q is not one of %v", o.grafana, standin.Profiles)
	case o.repeat < 1, o.edits < 1, o.unrelated < 0:
		return errors.New("-repeat and -edits must be at least 1, and -unrelated at least 0")
	case o.resyncPeriod != 0 && o.resyncPeriod < time.Second:
		return errors.New("-resync-period must be at least 1s")
	case (o.peer.binary == "") != (o.peer.crds == ""), (o.peer.binary == "") != (o.peer.group == ""):
		return errors.New("-peer-binary, -peer-crds and -peer-group go together")
	case o.peer.name == o.ours.name, o.peer.name == floor.name:
		return fmt.Errorf("-peer-name: %q is taken", o.peer.name)
	}
	return nil
}

func choose(list string, known []string) ([]string, error) {
	if list == "all" {
		return known, nil
	}
	var chosen []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, name)
	}
	return chosen, nil
}

func parseSizes(list string) ([]int, error) {
	var sizes []int
	for text := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || size < 1 {
			return nil, fmt.Errorf("%q is not a number of dashboards", text)
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}
