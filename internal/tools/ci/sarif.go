package ci

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/tools/manifests"
)

// Log is a SARIF 2.1.0 log. These types have only the properties that Hashboard fills.
type Log struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool struct {
		Driver driver `json:"driver"`
	} `json:"tool"`
	ColumnKind string   `json:"columnKind"`
	Results    []result `json:"results"`
}

type driver struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Rules   []rule `json:"rules"`
}

type rule struct {
	ID                   manifests.Code `json:"id"`
	ShortDescription     message        `json:"shortDescription"`
	DefaultConfiguration configuration  `json:"defaultConfiguration"`
}

type configuration struct {
	Level string `json:"level"`
}

type message struct {
	Text string `json:"text"`
}

type result struct {
	RuleID    manifests.Code `json:"ruleId"`
	RuleIndex int            `json:"ruleIndex"`
	Level     string         `json:"level"`
	Message   message        `json:"message"`
	Locations []location     `json:"locations"`
}

type location struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine   int `json:"startLine"`
			StartColumn int `json:"startColumn,omitempty"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// SARIF returns a report as a log to encode as JSON. version is Hashboard's.
func SARIF(report manifests.Report, version string) Log {
	only := run{ColumnKind: "unicodeCodePoints", Results: []result{}}
	only.Tool.Driver = driver{Name: "Hashboard", Version: version}
	for _, info := range manifests.Codes {
		only.Tool.Driver.Rules = append(only.Tool.Driver.Rules, rule{info.Code, message{info.Summary}, configuration{info.Severity}})
	}
	for _, f := range report.Findings {
		var at location
		at.Physical.Artifact.URI = uriOf(repositoryPath(f.File))
		// GitHub shows no result that lacks a line.
		at.Physical.Region.StartLine, at.Physical.Region.StartColumn = max(f.Line, 1), f.Column
		text := plainText(strings.TrimPrefix(f.Identity.String()+": "+f.Message, ": "))
		only.Results = append(only.Results, result{f.Code, slices.Index(manifests.Codes, f.Code.Info()), f.Severity, message{text}, []location{at}})
	}
	return Log{
		Schema:  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		Version: "2.1.0", Runs: []run{only},
	}
}

func uriOf(path string) string {
	uri := url.URL{Path: path}
	if filepath.IsAbs(path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(path, "/")
	}
	return uri.String()
}

// plainText escapes what SARIF would take for a placeholder, as in {0}, or for a link, as in [text](target).
func plainText(text string) string {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return strings.NewReplacer("{", "{{", "}", "}}").Replace(text)
}
