package main

import (
	"bytes"
	"debug/buildinfo"
	"net/url"
	"strings"

	"github.com/CycloneDX/cyclonedx-go"
)

// sbom lists the modules that are linked into a binary, and Go's standard library, as CycloneDX.
// It has no timestamp or serial number, which would differ between builds.
func sbom(binary []byte, version string) ([]byte, error) {
	info, err := buildinfo.Read(bytes.NewReader(binary))
	if err != nil {
		return nil, err
	}
	// The release may be followed by experiments, as in "go1.26.1-X:jsonv2".
	goRelease, _, _ := strings.Cut(strings.TrimPrefix(info.GoVersion, "go"), "X:")
	goRelease = strings.TrimRight(goRelease, " -")
	libraries := []cyclonedx.Component{component(cyclonedx.ComponentTypeLibrary, "stdlib", goRelease)}
	for _, module := range info.Deps {
		// A replacement by a local folder has no name or version of its own.
		if module.Replace != nil && module.Replace.Sum != "" {
			module = module.Replace
		}
		libraries = append(libraries, component(cyclonedx.ComponentTypeLibrary, module.Path, module.Version))
	}

	bom := cyclonedx.NewBOM()
	bom.Metadata = &cyclonedx.Metadata{Component: new(component(cyclonedx.ComponentTypeApplication, info.Main.Path, version))}
	bom.Components = &libraries
	var text bytes.Buffer
	err = cyclonedx.NewBOMEncoder(&text, cyclonedx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(bom, cyclonedx.SpecVersion1_5)
	return text.Bytes(), err
}

func component(kind cyclonedx.ComponentType, module, version string) cyclonedx.Component {
	purl := "pkg:golang/" + module + "@" + url.QueryEscape(version)
	return cyclonedx.Component{BOMRef: purl, Type: kind, Name: module, Version: version, PackageURL: purl}
}
