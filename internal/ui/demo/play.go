package demo

import _ "embed"

const (
	teamName = "checkout"
	lead     = "team-lead"
	alice    = "alice"
	bob      = "bob"
)

// Branch is where the demo's team keeps its history.
const Branch = "teamctl/" + teamName

//go:embed agent.sh
var agent string

//go:embed reviewer.sh
var reviewer string

const plan = `# Menu

## Drinks
- [ ] Offer tea at 300 cents
- [ ] Offer coffee at 350 cents

## Food
- [ ] Offer cake at 400 cents
- [ ] Offer soup at 650 cents

## Door
- [ ] Write the opening hours, 8 to 18
`

// playRun has run do all that the lead has done by hand.
func (s *stage) playRun() {
	s.scene("Now one command does it all, with shell scripts for the agents. One leaves a stub, which the reviewer catches")
	s.write(lead, "agent.sh", agent)
	s.write(lead, "reviewer.sh", reviewer)
	s.write(lead, "menu.txt", "water 0\n")
	s.write(lead, "PLAN.md", plan)
	s.run(lead, "git", "add", ".")
	s.run(lead, "git", "commit", "-qm", "chore: plan the menu")
	s.run(lead, "teamctl", "config", "set", "agents.script.command", "--", "sh", "agent.sh")
	s.run(lead, "teamctl", "config", "set", "agents.critic.command", "--", "sh", "reviewer.sh")
	s.run(lead, "teamctl", "run", "PLAN.md", "--agent", "script", "--reviewer", "critic",
		"--check", "! grep -v '^[a-z]* [0-9]*$' menu.txt", "--deadline", "5m", "--yes")
	s.run(lead, "git", "show", "main:menu.txt", "main:hours.txt")
}

func (s *stage) playByHand() {
	s.scene("The lead starts a team and splits the work")
	s.write(lead, "README.md", "# shop\n")
	s.run(lead, "git", "init", "-q", "-b", "main")
	s.run(lead, "git", "add", ".")
	s.run(lead, "git", "commit", "-qm", "chore: start the shop")
	s.run(lead, "teamctl", "init", teamName, "--member", alice, "--member", bob)
	s.run(lead, "teamctl", "task", "add", "Payment API", "--owns", "api/*", "--plan")
	s.run(lead, "teamctl", "task", "add", "Checkout page", "--owns", "web/*")
	s.run(alice, "teamctl", "claim")
	s.run(bob, "teamctl", "claim")

	s.scene("A plan is rejected, then approved")
	s.run(alice, "teamctl", "plan", "submit", "Keep card numbers in the orders table")
	s.run(lead, "teamctl", "inbox")
	s.run(lead, "teamctl", "reject", "plan-1", "--feedback", "Never store card numbers; keep the provider's token")
	s.run(alice, "teamctl", "wait")
	s.run(alice, "teamctl", "plan", "submit", "Keep only the provider's token")
	s.run(lead, "teamctl", "approve", "plan-2")

	s.scene("Bob's commit to Alice's files is refused, so he asks her")
	s.write(bob, "web/checkout.html", "<button>Pay</button>\n")
	s.write(bob, "api/pay.go", "package api // a quick fix\n")
	s.run(bob, "git", "add", ".")
	s.refused(bob, "git", "commit", "-qm", "feat: add the checkout page")
	s.run(bob, "git", "rm", "-qf", "api/pay.go")
	s.run(bob, "git", "commit", "-qm", "feat: add the checkout page")
	s.run(bob, "teamctl", "send", alice, "The page posts to /pay. Can it answer with the order number?")
	s.run(alice, "teamctl", "inbox")
	s.run(alice, "teamctl", "send", bob, "Yes, as order_id")

	s.scene("Both finish, and the lead lands their work")
	s.write(alice, "api/pay.go", "package api\n\n// Pay charges a token and returns the order number.\nfunc Pay(token string) (orderID int)\n")
	s.run(alice, "git", "add", ".")
	s.run(alice, "git", "commit", "-qm", "feat: add POST /pay")
	s.run(alice, "teamctl", "done", "--summary", "POST /pay takes a token and answers with order_id")
	s.run(bob, "teamctl", "inbox")
	s.run(bob, "teamctl", "done", "--summary", "The checkout page posts to /pay")
	s.run(lead, "teamctl", "merge")
	s.run(lead, "teamctl", "status")

	s.scene("The team shuts down")
	s.refused(lead, "teamctl", "delete")
	s.run(lead, "teamctl", "shutdown", "request", "--all")
	s.run(alice, "teamctl", "shutdown", "approve", "shutdown-3")
	s.run(bob, "teamctl", "shutdown", "approve", "shutdown-4")
	s.run(lead, "teamctl", "delete")
}
