package migrate

import (
	"path"
	"slices"
	"strings"
)

const databaseEnds = "a database in the old pod ends with it, and only what is converted comes back: no alert rule, contact point, user or token"

// keepClaim turns the volume override, without which v5 mounted no claim, into our own field.
func (c *conversion) keepClaim() {
	volumes := podPath + ".volumes"
	claim := child(named(c.spec, volumes, dataVolume), "persistentVolumeClaim")
	mounted, generated := text(claim, "claimName"), c.from.name()+"-pvc"
	isGenerated := func(volume tree) bool { return text(volume, "persistentVolumeClaim.claimName") == generated }
	switch asked := c.spec["persistentVolumeClaim"] != nil; {
	case asked && mounted == generated:
		takeNamed(c.spec, volumes, dataVolume)
	case !asked && mounted != "" && claim["readOnly"] != true:
		takeNamed(c.spec, volumes, dataVolume)
		set(c.spec, "persistentVolumeClaim.existingClaim", mounted)
	case asked && c.dataOverride() == nil && !slices.ContainsFunc(children(c.spec, volumes), isGenerated):
		c.note("the old operator never mounted the claim %s, which is mounted from now on; %s", generated, databaseEnds)
	}
}

// dataOverride returns the volume that the user put under Grafana's data folder, or nil.
func (c *conversion) dataOverride() tree {
	name := dataVolume
	for _, mount := range children(named(c.spec, podPath+".containers", "grafana"), "volumeMounts") {
		if path.Clean(text(mount, "mountPath")) == "/var/lib/grafana" {
			name = text(mount, "name")
		}
	}
	return named(c.spec, podPath+".volumes", name)
}

// checkDatabase warns of a database that lives in the pod, which the old operator refilled after each restart.
func (c *conversion) checkDatabase() {
	volume := c.dataOverride()
	stored := volume == nil && c.spec["persistentVolumeClaim"] != nil || volume != nil && volume["emptyDir"] == nil
	elsewhere := slices.ContainsFunc([]string{"url", "host"}, func(key string) bool {
		return !blank(get(c.spec, "config.database."+key)) ||
			named(named(c.spec, podPath+".containers", "grafana"), "env", "GF_DATABASE_"+strings.ToUpper(key)) != nil
	})
	if !stored && !elsewhere {
		c.note("it names no volume or database server; %s", databaseEnds)
	}
}
