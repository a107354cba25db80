package render

import (
	"encoding/json"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// A limitCase is an input at or past a limit. If wantErr is empty, it must render.
type limitCase struct {
	name, wantErr string
	build         func() (string, Options)
}

// limitDivisor is above 1 only under the race detector.
var limitDivisor = 1

// scaleLimits divides the size limits by limitDivisor until the test ends. Most error messages keep the real figures.
func scaleLimits(t *testing.T) {
	for _, limit := range []*int{&maxBytes, &maxValues, &maxObjects, &maxNestedBytes, &maxPatchWork} {
		original := *limit
		*limit /= limitDivisor
		t.Cleanup(func() { *limit = original })
	}
}

// limitCases returns two lists. The inputs in scalable are sized from the limits, so they work after scaleLimits too.
func limitCases() (fixed, scalable []limitCase) {
	repeat := strings.Repeat
	plain := func(text string) (string, Options) { return text, Options{} }
	holding := func(value string) string { return `{"title":"T","a":` + value + `}` }
	list := func(item string, n int) string { return "[" + repeat(item+",", n-1) + item + "]" }
	nest := func(value string, n int) string { return repeat(`{"a":`, n) + value + repeat("}", n) }
	text := func(n int) string { return `"` + repeat("x", n) + `"` }
	patched := func(value, patches string) (string, Options) {
		return holding(value), Options{Patches: []byte(patches)}
	}
	fullest := func(padding int) string {
		return "[" + list(nest("10", 10), maxObjects/10-10) + "," + list(text(padding), maxValues-maxObjects*11/10) + "]"
	}
	fixed = []limitCase{
		{"gzip bomb", "more than 16 MiB", func() (string, Options) { return plain(repeat(gzipped(repeat(" ", 1<<20)), 500)) }},
		{"too long", "more than 16 MiB", func() (string, Options) { return plain(holding(text(maxBytes))) }},
		{"deep JSON", "nested more than 100", func() (string, Options) { return plain(holding(repeat("[", 1<<20))) }},
		{"deep YAML", "depth", func() (string, Options) { return plain("a: " + repeat("[", 50_000)) }},
		{"long YAML", "2 MiB of YAML", func() (string, Options) { return plain(gzipped("a: " + list("0", maxBytes/2-20))) }},
		{"dense YAML", "100000 of the characters", func() (string, Options) { return plain("a: " + list("0", 1_000_000)) }},
		{"densest YAML", "repeated", func() (string, Options) { return plain("a: {" + repeat("a,", maxYAMLIndicators-9) + "}") }},
		{"YAML cycle", "nested more than 100", func() (string, Options) { return plain("a: &a {<<: *a}") }},
		{"YAML bomb", "more than 250000 values", func() (string, Options) {
			bomb := "a0: &a0 [x]\n"
			for i := range 20 {
				bomb += fmt.Sprintf("a%d: &a%[1]d %s\n", i+1, list(fmt.Sprint("*a", i), 9))
			}
			return plain(bomb)
		}},
		{"YAML cycle of wide objects", "more than", func() (string, Options) { return plain("a: &a {b: *a, " + repeat("c,", maxYAMLIndicators-9) + "}") }},
		{"YAML cycle of wide lists", "more than", func() (string, Options) { return plain("a: &a [*a, " + repeat("c,", maxYAMLIndicators-9) + "]") }},
		{"YAML text bomb", "more than 16 MiB", func() (string, Options) { return plain("a: &a " + text(1<<20) + "\nb: " + list("*a", 1000)) }},
		{"YAML escapes", "more than 16 MiB", func() (string, Options) {
			return plain("title: T\na: &a \"" + repeat(`\0`, 1<<19) + "\"\nb: " + list("*a", 20))
		}},
		{"substitution", "more than 16 MiB", func() (string, Options) {
			return plain(`{"__inputs":[{"name":"C","type":"constant","value":` + text(100_000) + `}],` + holding(list(`"${C}${C}"`, 10_000))[1:])
		}},
		{"patch descent", "too large to patch", func() (string, Options) {
			return patched(nest(text(4<<20), 90), `[{"op":"remove","path":"`+repeat("/a", 90)+`"}]`)
		}},
	}
	scalable = []limitCase{
		{"zeros", "more than 250000 values", func() (string, Options) { return plain(holding(list("0", maxBytes/2-20))) }},
		{"gzipped objects", "more than 75000 objects", func() (string, Options) { return plain(gzipped(holding(list(nest("0", 50), maxValues/5)))) }},
		{"many layers", "more than 16 MiB", func() (string, Options) {
			return holding("0"), Options{Layers: slices.Repeat([]Document{doc(gzipped(holding(text(maxBytes / 16))))}, 100)}
		}},
		{"patch copies", "spec.patches: ", func() (string, Options) {
			return patched(list(text(100), 2), list(`{"op":"copy","from":"/a","path":"/a/-"}`, 100))
		}},
		{"patch batches", "too many copy and move", func() (string, Options) {
			return patched(list("0", maxValues*24/25), list(`{"op":"copy","from":"/a/0","path":"/b"}`, maxPatches))
		}},
		{"fullest patched", "", func() (string, Options) { return patched(fullest(12), `[{"op":"remove","path":"/a/1/0"}]`) }},
		{"longest patched", "", func() (string, Options) {
			return patched(text(maxNestedBytes/2-200), `[{"op":"copy","from":"/title","path":"/b"}]`)
		}},
		{"fullest", "", func() (string, Options) { return plain(gzipped(holding(fullest(92)))) }},
		{"fullest layer", "", func() (string, Options) {
			objects := make([]string, maxObjects/10-10)
			for i := range objects {
				objects[i] = fmt.Sprintf(`"%d":%s`, i, nest("10", 10))
			}
			values := `{"a":{` + strings.Join(objects, ",") + `},"b":` + list(text(88), maxValues-maxObjects*11/10) + "}"
			return holding("0"), Options{Layers: []Document{doc(gzipped(values))}}
		}},
		{"fullest substituted", "", func() (string, Options) {
			return gzipped(holding(strings.ReplaceAll(fullest(92), `"xxxx`, `"${X}`))), Options{Datasources: map[string]string{"X": "$y"}}
		}},
		{"fullest UTF-16", "more than 16 MiB", func() (string, Options) {
			wide := func(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }
			return plain(gzipped("\xff\xfe" + wide(`{"title":"T","a":"`) + repeat("\x28\x20", maxBytes/2-100) + wide(`"}`)))
		}},
	}
	return fixed, scalable
}

func (e limitCase) check(t testing.TB, main Document, options Options) {
	options.DefaultUID = "d"
	_, err := Render(main, options)
	if (err == nil) != (e.wantErr == "") || err != nil && !strings.Contains(err.Error(), e.wantErr) {
		t.Errorf("got error %v, want %q", err, e.wantErr)
	}
}

// peakMiB runs work in eight goroutines, and samples the memory that the runtime holds meanwhile.
func peakMiB(work func()) float64 {
	debug.FreeOSMemory()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(work)
	}
	done := make(chan struct{})
	go func() { callers.Wait(); close(done) }()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	var peak uint64
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(time.Millisecond):
		}
		metrics.Read(samples)
		peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
	}
	return float64(peak) / (1 << 20)
}

func TestLimits(t *testing.T) {
	run := func(cases []limitCase) {
		for _, e := range cases {
			t.Run(e.name, func(t *testing.T) {
				text, options := e.build()
				e.check(t, doc(text), options)
			})
		}
	}
	fixed, scalable := limitCases()
	run(fixed)
	scaleLimits(t)
	run(scalable)
}

func TestLimitsAreExact(t *testing.T) {
	for name, c := range map[string]struct {
		fits  int
		value func(n int) string
	}{
		"depth":   {maxDepth, func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }},
		"values":  {maxValues - 4, func(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }},
		"objects": {maxObjects - 1, func(n int) string { return "[" + strings.Repeat("{},", n-1) + "{}]" }},
	} {
		for n, outcome := range map[int]OmegaMatcher{c.fits: Succeed(), c.fits + 1: MatchError(ContainSubstring("more than"))} {
			_, err := Render(doc(`{"title":"T","uid":"u","a":`+c.value(n)+`}`), Options{})
			NewWithT(t).Expect(err).To(outcome, name)
		}
	}
}

func TestOrdinaryDashboardsDoNotWaitForLargeOnes(t *testing.T) {
	largeInputMu.Lock()
	defer largeInputMu.Unlock()
	result := make(chan error, 1)
	go func() {
		_, err := Render(doc(gzipped(ordinaryDashboard())), Options{
			Layers: []Document{doc("editable: false")}, Patches: []byte(`[{"op":"remove","path":"/panels/0"}]`),
		})
		result <- err
	}()
	NewWithT(t).Eventually(result, 10*time.Second).Should(Receive(BeNil()))
}

// BenchmarkLimits times eight calls at once, and fails if memory nears the operator's 200 MiB.
func BenchmarkLimits(b *testing.B) {
	for _, e := range slices.Concat(limitCases()) {
		b.Run(e.name, func(b *testing.B) {
			text, options := e.build()
			main, peak := doc(text), 0.0
			for b.Loop() {
				peak = max(peak, peakMiB(func() { e.check(b, main, options) }))
			}
			b.ReportMetric(peak, "peak-MiB")
			if peak > 160 {
				b.Errorf("the peak was %.0f MiB", peak)
			}
		})
	}
}

// ordinaryDashboard is 20 KB, indented as Grafana exports it.
func ordinaryDashboard() string {
	const panel = `{"id":1,"type":"timeseries","title":"Requests","datasource":{"type":"prometheus","uid":"${ds}"},"gridPos":{"h":8,"w":12,"x":0,"y":0},
"fieldConfig":{"defaults":{"unit":"reqps","color":{"mode":"palette-classic"},"custom":{"drawStyle":"line","fillOpacity":10,"spanNulls":false},
"thresholds":{"mode":"absolute","steps":[{"color":"green","value":null},{"color":"red","value":80}]}},"overrides":[]},
"targets":[{"refId":"A","expr":"sum by (code) (rate(http_requests_total{job=\"$job\"}[5m]))","legendFormat":"{{code}}"}]}`
	text, _ := json.MarshalIndent(json.RawMessage(`{"id":3,"uid":"shop","title":"Shop","panels":[`+strings.Repeat(panel+",", 17)+panel+`]}`), "", "  ")
	return string(text)
}

func BenchmarkOrdinary(b *testing.B) {
	main := doc(ordinaryDashboard())
	for name, options := range map[string]Options{
		"plain":   {},
		"layered": {Layers: []Document{doc("editable: false")}},
		"patched": {Patches: []byte(`[{"op":"remove","path":"/panels/0"}]`)},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(main.Bytes)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Render(main, options); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
