package adapter

import (
	"slices"

	"hashboard.dev/hashboard/internal/jsonnet"
	"hashboard.dev/hashboard/internal/source"
)

// Jsonnet says how content that is a Jsonnet program is evaluated. Render then gets the program's output as its content.
type Jsonnet struct {
	// Main is set if the Declaration's Inline is an archive. It is the program's path there, and JPath has directories to search.
	Main  string
	JPath []string
	// A later variable replaces an earlier one of the same name.
	Variables []Variable
	Libraries []Library
}

// Variable is an external variable, or one for each key if From has AllKeys.
type Variable struct {
	Name, Value string
	From        *source.Ref
}

// Library has files to import, from either a ConfigMap or an Artifact.
type Library struct {
	Field, Prefix string
	ConfigMap     *source.Ref
	Artifact      *Download
}

// IsProgram reports whether the content that was read for d has to be evaluated.
func (d Declaration) IsProgram(content source.Content) bool {
	return d.Jsonnet != nil && (d.Inline != nil && content.Origin == d.Inline.Field || jsonnet.NeedsEvaluation(content.Key, content.Bytes))
}

// Refs lists the ConfigMaps and Secrets whose content a program gets. j may be nil, here and in the other methods.
func (j *Jsonnet) Refs() (refs []source.Ref) {
	if j == nil {
		return nil
	}
	for _, variable := range j.Variables {
		if variable.From != nil {
			refs = append(refs, *variable.From)
		}
	}
	for _, library := range j.Libraries {
		if library.ConfigMap != nil {
			refs = append(refs, *library.ConfigMap)
		}
	}
	return refs
}

// Artifacts lists the libraries that are downloaded.
func (j *Jsonnet) Artifacts() []Library {
	if j == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.Libraries), func(library Library) bool { return library.Artifact == nil })
}

// PullSecrets lists the credentials of the Artifacts.
func (j *Jsonnet) PullSecrets() (refs []source.Ref) {
	for _, library := range j.Artifacts() {
		refs = append(refs, library.Artifact.Secrets...)
	}
	return refs
}
