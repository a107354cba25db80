package conversion

import (
	"fmt"
	"strings"
)

func (c *converter) ruleGroup() error {
	c.convertCommon()
	if c.keepFirst("folderUID", "folderRef") == "" {
		c.note("it names no folder, so the old operator never wrote it; Hashboard puts it in a folder named after its namespace")
	}
	for i, rule := range children(c.spec, "rules") {
		// v5 linked a rule to a panel only by these annotations. A new link would start the rule's alerts again.
		for _, link := range [][2]string{{"dashboardUid", "__dashboardUid__"}, {"panelId", "__panelId__"}} {
			value := rule[link[0]]
			if !blank(value) && fmt.Sprint(value) != text(rule, "annotations."+link[1]) {
				c.dropIgnored(rule, fmt.Sprintf("spec.rules[%d]", i), link[0])
			}
		}
	}
	return nil
}

// dropIgnored removes a field that had no effect in v5, and that Hashboard would act on or refuse. path is where parent is.
func (c *converter) dropIgnored(parent tree, path, key string) {
	if !blank(parent[key]) {
		c.noteNeedless(path+"."+key, "the old operator ignored it")
	}
	delete(parent, key)
}

// contactPoint pins no uid. v5 derived those from metadata.uid, which differs in each cluster, and an
// integration that declares none takes over a stored one of its type.
func (c *converter) contactPoint() error {
	c.convertCommon()
	// v5 asked for an editable contact point only on creation, and each of its resyncs was an update that locked it.
	if c.spec["editable"] == true {
		delete(c.spec, "editable")
		c.note("spec.editable is not carried over: the old operator locked the contact point at its first resync, and Grafana refuses to unlock one")
	}
	receivers := children(c.spec, "receivers")
	if len(receivers) == 0 {
		c.keepWholeValues(c.spec, "spec")
		return nil
	}
	for _, key := range []string{"uid", "type", "settings", "disableResolveMessage", "valuesFrom"} {
		c.drop(key, "spec.receivers takes precedence")
	}
	for i, receiver := range receivers {
		c.keepWholeValues(receiver, fmt.Sprintf("spec.receivers[%d]", i))
	}
	return nil
}

// keepWholeValues removes a setting that v5 replaced by the text from valuesFrom, if Hashboard would instead
// fill a placeholder in it or keep its type.
func (c *converter) keepWholeValues(integration tree, path string) {
	for _, value := range children(integration, "valuesFrom") {
		target := "settings." + text(value, "targetPath")
		placeholder := "${" + referencedKey(value) + "}"
		setting, isText := get(integration, target).(string)
		if get(integration, target) != nil && (!isText || setting != placeholder && strings.Contains(setting, placeholder)) {
			take(integration, target)
			c.note("%s.%s is not carried over: the old operator replaced all of it by the value from valuesFrom", path, target)
		}
	}
}

// timingOrTemplate has nothing else to change, since the fields and their defaults are the same.
func (c *converter) timingOrTemplate() error {
	c.convertCommon()
	return nil
}
