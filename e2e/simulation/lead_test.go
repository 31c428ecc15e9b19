package simulation

import "teamctl/internal/testing/clitest"

// land is all that the lead does. Work that conflicts makes merge exit 1.
func (team *team) land() {
	if team.squash {
		team.run(team.lead, shell(`teamctl merge --into pr
			if git rev-parse -q --verify pr; then git merge --squash pr; git diff --cached --quiet || git commit --no-verify -m 'feat: squash'; fi`))
	} else {
		team.run(team.lead, teamctl("merge"))
	}
}

func (team *team) openTasks() int {
	return len(clitest.JSON[[]struct{}](team.t, team.lead, "task", "list", "--open"))
}
