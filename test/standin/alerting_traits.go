package standin

import (
	"fmt"
	"slices"
)

// alertingTraits names the ways in which alerting differs between releases. A bound marked "about" is inferred from
// the dates of changes, and one marked "unconfirmed" is a guess.
type alertingTraits struct {
	deletesGroups, checksRuleFolder, keepLastState bool
	// putCreatesRules means that a group PUT creates unknown uids, and stores the order of the rules.
	putCreatesRules  bool
	uniqueRuleTitles bool
	// recordField means that a rule can have one. Without recordingRules, only a group PUT accepts it.
	recordField, recordingRules bool
	// newerRuleFields are keep_firing_for, missingSeriesEvalsToResolve and record.target_datasource_uid.
	newerRuleFields bool
	activeTimings   bool
	// annotationsReset covers the interval too.
	annotationsReset, positionResets bool
	// The refusal to overwrite a provisioned rule is a 500 without these.
	provenanceConflicts, rulePutConflicts bool

	// emptyDefault means that the default receiver has no integration.
	emptyDefault      bool
	inheritsReceivers bool
	// keepsProvenance means that a provisioned tree, timing or template can't be written without provenance.
	keepsProvenance bool
	// guardsRenames means that a rename leaves a tree or rule of another provenance alone, and fails.
	guardsRenames bool
	// versionedNotifications means that timings and templates have versions and uids.
	versionedNotifications bool
	// nullTemplates means that an empty list of templates is null.
	nullTemplates bool
	// Each of these refusals is a 409 with the trait, and a 500 without.
	inUseConflicts, uidConflicts, collisionConflicts bool

	deprecatesProvisioning bool
	// onlyAlertingAPIs means that /apis has replaced the provisioning routes.
	onlyAlertingAPIs bool
}

func alertingTraitsOf(version string) alertingTraits {
	release := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &release[0], &release[1], &release[2]); err != nil {
		panic(fmt.Sprintf("standin: version %q: %v", version, err))
	}
	from := func(first ...int) bool { return slices.Compare(release, first) >= 0 }
	return alertingTraits{
		deletesGroups:       from(11),
		checksRuleFolder:    from(11), // about
		keepLastState:       from(11),
		putCreatesRules:     from(11, 5, 2),
		uniqueRuleTitles:    !from(12),
		recordField:         from(11, 4),
		recordingRules:      from(12),
		newerRuleFields:     from(12),
		activeTimings:       from(12, 1),
		annotationsReset:    !from(11),    // unconfirmed
		positionResets:      !from(12, 1), // about
		provenanceConflicts: from(12),     // unconfirmed
		rulePutConflicts:    from(13),     // unconfirmed

		emptyDefault:           from(12, 4), // about
		inheritsReceivers:      from(11),
		keepsProvenance:        from(11, 1) && !from(13), // about
		guardsRenames:          from(11, 3),              // about
		versionedNotifications: from(11, 2),              // about
		nullTemplates:          from(11, 3) && !from(13), // unconfirmed
		inUseConflicts:         from(11, 2),              // about
		uidConflicts:           from(13),                 // unconfirmed
		collisionConflicts:     from(13, 3),              // about

		deprecatesProvisioning: from(13),
		onlyAlertingAPIs:       from(14), // unconfirmed
	}
}
