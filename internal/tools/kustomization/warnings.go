package kustomization

import (
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
)

// oneBuild lets one build run at a time, because each replaces the process's standard error and logger.
var oneBuild sync.Mutex

// captureLog returns what kustomize logs during a build. kustomize has no option for that. What it writes
// straight to standard error is dropped: those are its deprecation warnings, which name no file.
func captureLog(build func()) string {
	oneBuild.Lock()
	defer oneBuild.Unlock()
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	defer log.SetFlags(log.Flags())
	log.SetOutput(&logged)
	log.SetFlags(0)
	if discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		stderr := os.Stderr
		os.Stderr = discard
		defer func() { os.Stderr = stderr; discard.Close() }()
	}
	build()
	return logged.String()
}

// warnings returns the lines that kustomize has logged, and the deprecated fields of each local kustomization that it has read.
func (d *recordingDisk) warnings(logged string) (warnings []Problem) {
	for line := range strings.Lines(logged) {
		warnings = append(warnings, Problem{File: FileIn(d.dir), Message: strings.TrimPrefix(strings.TrimSpace(line), "Warning: ")})
	}
	for _, path := range slices.Sorted(maps.Keys(d.read)) {
		var k types.Kustomization
		if _, err := os.Stat(path); err != nil || !isKustomizationFile(path) || k.Unmarshal(d.read[path]) != nil {
			continue
		}
		for _, message := range *k.CheckDeprecatedFields() {
			message = strings.TrimPrefix(message, "# Warning: ")
			field, _, _ := strings.Cut(strings.TrimPrefix(message, "'"), "'")
			warnings = append(warnings, Problem{File: d.shown(path), Line: lineOfField(topOf(d.read[path]), field), Message: message})
		}
	}
	return warnings
}
