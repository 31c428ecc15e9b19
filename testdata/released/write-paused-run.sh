#!/usr/bin/env bash
# Stores a run that was interrupted: bash write-paused-run.sh paused-run-2.tar.gz
. "$(dirname "$0")/scratch.sh"

# The agent hangs in the middle of task 2, with one file committed and one not.
cat >../agent.sh <<'END'
teamctl claim || exit 0
task=$(git branch --show-current | sed 's/.*-//')
echo "$task" >"item-$task" && git add . && git commit -qm 'feat: add an item'
[ "$task" != 2 ] || { echo half >unsaved && touch "$HOME/stuck" && exec sleep 60; }
teamctl done --summary 'Added the file of one item'
END
printf '# Shop\n- [ ] Add apples\n- [ ] Add bread\n- [ ] Add cheese\n' >PLAN.md
git add PLAN.md
git commit -qm 'docs: plan'
teamctl config set agents.script.command -- sh "$scratch/agent.sh" '{prompt}'
teamctl run PLAN.md --agent script --size 1 --check 'ls item-*' --yes &
until [ -e ../stuck ] && git cat-file -e main:item-1; do sleep 0.2; done
kill $!
wait $! || [ $? = 130 ]

store app app.shop
