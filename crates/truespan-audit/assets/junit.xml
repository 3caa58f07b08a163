<?xml version="1.0" encoding="UTF-8"?>
{% set tests = report.gates|default([]) %}
{% set errors = tests|selectattr("status", "eq", "incomplete")|list|length %}
{% set failures = tests|rejectattr("status", "eq", "passed")|list|length - errors %}
<testsuites name="truespan" tests="{{ tests|length or 1 }}" failures="{{ failures }}" errors="{{ errors }}">
  <testsuite name="truespan audit of {{ names[0] }}" tests="{{ tests|length or 1 }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ 0 if tests else 1 }}">
{% for gate in tests %}
    <testcase classname="truespan" name="{{ gate_names[loop.index0] }}">
{% if gate.status != "passed" %}
{% set tag = "error" if gate.status == "incomplete" else "failure" %}
      <{{ tag }} type="{{ gate.status }}" message="{{ gates[loop.index0] }}">{{ gate.reasons|join("; ") }}</{{ tag }}>
{% endif %}
    </testcase>
{% else %}
    <testcase classname="truespan" name="audit">
      <skipped message="No gate was set. {{ report.verdict.headline }}"/>
    </testcase>
{% endfor %}
    <system-out>{{ report.verdict.headline }} {{ report.verdict.evidence }}
{% for finding in report.verdict.findings %}
{{ finding }}
{% endfor %}
    </system-out>
  </testsuite>
</testsuites>
