package standin

import (
	"crypto/rand"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// sequences are shared by all organisations, as Grafana's tables are.
type sequences struct {
	user, team int64
	// entry numbers dashboards and folders, which SQL storage keeps in one table.
	entry, revision, annotation, libraryPanel, datasource, alertRule int64
	// serviceAccount counts from firstAccountID.
	serviceAccount, token      int64
	playlist, playlistRevision int64
}

func next(sequence *int64) int64 {
	*sequence++
	return *sequence
}

// store is the content of one organisation. Server.mu guards it.
type store struct {
	traits
	opts    Options
	org     int64
	subPath string
	ids     *sequences
	// allOrgs is for the few things that must be unique across organisations.
	allOrgs map[int64]*store

	dashboards     map[string]*dashboard
	dashboardsByID map[int64]*dashboard
	// sortedUIDs holds the keys of dashboards, so that a page of the list costs no sort.
	sortedUIDs []string
	folders    map[string]*folder
	users      []User
	teams      map[int64]*Team
	// titles is kept only where titles are unique.
	titles        map[siblingTitle]string
	index         searchIndex
	libraryPanels map[string]*libraryPanel
	datasources   map[string]*Datasource
	annotations   []Annotation
	playlists     map[string]*playlist
	// quota limits the number of dashboards; 0 is no limit.
	quota    int
	home     homeDashboard
	accounts *accounts

	serviceAccounts []*ServiceAccount

	alertRules map[string]AlertRule
	// stateResets is by rule uid, and keeps the entries of deleted rules.
	stateResets map[string]int
	// ruleQuota limits the number of rules; 0 is no limit.
	ruleQuota     int
	notifications notifications
	// forcedCollisions is how many of the next writes to notifications fail.
	forcedCollisions int
}

type siblingTitle struct{ parentUID, title string }

func (s *Server) newStore(org int64) *store {
	st := &store{
		traits:         s.traits,
		opts:           s.opts,
		org:            org,
		subPath:        s.opts.SubPath,
		accounts:       &s.accounts,
		ids:            &s.ids,
		allOrgs:        s.orgs,
		dashboards:     map[string]*dashboard{},
		dashboardsByID: map[int64]*dashboard{},
		folders:        map[string]*folder{},
		teams:          map[int64]*Team{},
		titles:         map[siblingTitle]string{},
		index:          searchIndex{entries: map[entryKey]*indexEntry{}},
		libraryPanels:  map[string]*libraryPanel{},
		datasources:    map[string]*Datasource{},
		playlists:      map[string]*playlist{},
		alertRules:     map[string]AlertRule{},
		stateResets:    map[string]int{},
		notifications:  s.defaultNotifications(),
	}
	if s.unified {
		st.index.lag = s.opts.SearchLag
	}
	return st
}

// reindex updates the search index and the title map after a write. before is nil for a creation, and after is nil
// for a deletion.
func (st *store) reindex(before, after *indexEntry) {
	if before != nil {
		delete(st.titles, siblingTitle{before.parentUID, before.title})
		if after == nil || after.entryKey != before.entryKey {
			st.index.record(before.entryKey, nil)
		}
	}
	if after != nil {
		if st.uniqueTitles() {
			st.titles[siblingTitle{after.parentUID, after.title}] = after.uid
		}
		st.index.record(after.entryKey, after)
	}
}

// authorship records who changed something, and when.
type authorship struct {
	by identity
	at time.Time
}

func authoredNow(by identity) authorship {
	return authorship{by: by, at: time.Now().UTC().Truncate(time.Second)}
}

const (
	maxUIDLength = 40
	// generalUID is an alias of the root, which is not a folder.
	generalUID   = "general"
	generalTitle = "General"
)

var (
	uidPattern    = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)
	errIllegalUID = badRequest("uid contains illegal characters")
	errLongUID    = badRequest("uid too long, max 40 characters")
)

func checkUID(uid string) error {
	switch {
	case !uidPattern.MatchString(uid):
		return errIllegalUID
	case len(uid) > maxUIDLength:
		return errLongUID
	}
	return nil
}

func uidOrNew(uid string) string {
	if uid != "" {
		return uid
	}
	return "a" + strings.ToLower(rand.Text()[:13])
}

func rootAsEmpty(folderUID string) string {
	if folderUID == generalUID {
		return ""
	}
	return folderUID
}

func slug(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool {
		return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r))
	})
	return strings.Join(words, "-")
}

func (st *store) dashboardURL(uid, title string) string {
	return st.subPath + "/d/" + uid + "/" + slug(title)
}

func (st *store) folderURL(uid, title string) string {
	return st.subPath + "/dashboards/f/" + uid + "/" + slug(title)
}
