# A stand-in for the model that reviews. A real one would read the diff in its prompt.
task=$(sed -n 's/^# Task \([0-9]*\): Write the opening hours.*/\1/p')

if [ -n "$task" ] && grep -q TODO hours.txt; then
	echo '{"verdict": "changes", "findings": ["task '"$task"': hours.txt:1 is a stub, and gives no hours"]}'
else
	echo '{"verdict": "approve", "findings": []}'
fi
