package manifests

import "hashboard.dev/hashboard/internal/tools/kustomization"

// FilesOf returns a File for each object of a build, and one for its warnings and its error.
func FilesOf(build kustomization.Result) []File {
	var files []File
	for _, object := range build.Objects {
		files = append(files, File{Name: object.File, Content: object.YAML, Named: true, Built: &object})
	}
	var findings []Finding
	add := func(code Code, p kustomization.Problem) {
		findings = append(findings, Finding{Position: Position{p.File, p.Line, p.Column}, Code: code, Message: p.Message})
	}
	for _, warning := range build.Warnings {
		add(KustomizeWarning, warning)
	}
	if build.Err != nil {
		add(BuildFailed, *build.Err)
	}
	if findings != nil {
		files = append(files, File{Name: kustomization.FileIn(build.Dir), findings: findings})
	}
	return files
}

// UnusedKustomization returns a File for a Component, or another kustomization, that was found and is a part of no build.
func UnusedKustomization(folder string) File {
	at := Position{File: kustomization.FileIn(folder)}
	return File{Name: at.File, findings: []Finding{{Position: at, Code: NotBuilt, Message: "not built, as none of the kustomizations that were built has included it"}}}
}
