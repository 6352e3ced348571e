"""What the prompt hook adds to each prompt, with nothing to say and with a regression to print."""

import shutil
import statistics
import subprocess

from support.shells import documented_line
from support.stand_ins import Environment

from .gauges import show

ROUNDS = 200
# Prints when each call of the hook starts and ends. With a folder of news, that is put back each time.
SCRIPT = """
zmodload zsh/datetime 2>/dev/null
{hook}
for ((round = 0; round < {rounds}; round++)); do
  [[ -z $1 ]] || cp -r "$1" "$_gpuvigil_news"
  start=$EPOCHREALTIME
  _gpuvigil_prompt
  echo "took $start $EPOCHREALTIME"
done
"""


def measure(lab, _desktop):
    environment = Environment(lab.folder / "vision").add_tensorflow()
    agent = lab.watch(environment)
    environment.add_numpy("2.1.3")
    agent.becomes("broken")
    agent.settled()
    (unseen,) = lab.state.glob("state/*/unseen")
    news = shutil.move(unseen, lab.folder / "news")
    lab.put_on_path(lab.program[0].parent)
    for shell in ("bash", "zsh"):
        script = SCRIPT.format(hook=documented_line(shell), rounds=ROUNDS)
        for case, folder in (("nothing new", ""), ("a regression", news)):
            output = subprocess.check_output([shell, "-c", script, "-", folder], env=lab.variables, text=True)
            assert output.count("broke TensorFlow") == (ROUNDS if folder else 0)
            spans = [line.split()[1:] for line in output.splitlines() if line.startswith("took ")]
            times = [1000 * (float(end) - float(start)) for start, end in spans]
            show(f"the prompt hook in {shell}, with {case}", statistics.median(times), 10, " ms")
