package conversion

import (
	"path"
	"slices"
	"strings"
)

const databaseLossWarning = "a database in the old pod ends with it, and only what is converted comes back: no user or token, and nothing that was made in the browser"

// keepPVC replaces the volume override that v5 needed to mount a PVC with spec.persistentVolumeClaim.
func (c *converter) keepPVC() {
	volumes := podPath + ".volumes"
	pvc := child(named(c.spec, volumes, dataVolume), "persistentVolumeClaim")
	mounted, generated := text(pvc, "claimName"), c.from.name()+"-pvc"
	isGenerated := func(volume tree) bool { return text(volume, "persistentVolumeClaim.claimName") == generated }
	switch asked := c.spec["persistentVolumeClaim"] != nil; {
	case asked && mounted == generated:
		takeNamed(c.spec, volumes, dataVolume)
	case !asked && mounted != "" && pvc["readOnly"] != true:
		takeNamed(c.spec, volumes, dataVolume)
		set(c.spec, "persistentVolumeClaim.existingClaim", mounted)
	case asked && c.dataOverride() == nil && !slices.ContainsFunc(children(c.spec, volumes), isGenerated):
		c.note("the old operator never mounted the claim %s, which is mounted from now on; %s", generated, databaseLossWarning)
	}
}

// dataOverride returns the volume that the user put under Grafana's data folder, or nil.
func (c *converter) dataOverride() tree {
	name := dataVolume
	for _, mount := range children(c.grafanaContainer(), "volumeMounts") {
		if path.Clean(text(mount, "mountPath")) == "/var/lib/grafana" {
			name = text(mount, "name")
		}
	}
	return named(c.spec, podPath+".volumes", name)
}

// checkDatabase warns if the database is lost with the pod. The old operator refilled it after each restart.
func (c *converter) checkDatabase() {
	volume := c.dataOverride()
	stored := volume == nil && c.spec["persistentVolumeClaim"] != nil || volume != nil && volume["emptyDir"] == nil
	elsewhere := slices.ContainsFunc([]string{"url", "host"}, func(key string) bool {
		return !blank(get(c.spec, "config.database."+key)) ||
			named(c.grafanaContainer(), "env", "GF_DATABASE_"+strings.ToUpper(key)) != nil
	})
	if !stored && !elsewhere {
		c.note("it names no volume or database server; %s", databaseLossWarning)
	}
}
