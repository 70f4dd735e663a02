"""Plans in each tool's layout, with the steps that they hold."""

SPEC_KIT = """\
---
description: "Tasks for the seed catalogue"
---

# Tasks: Seed catalogue

## Format: `[ID] [P?] Description`
- **[P]**: Can run in parallel

<!--
- [ ] T000 A sample that was left in a comment
-->

## Phase 1: Storage

**Goal**: A goal of this phase alone

- [x] T001 Create the varieties table
- [X] T002 [P] Load the supplier sheet

## Phase 2: User Story 1 - Search (Priority: P1)

### Tests for User Story 1 (OPTIONAL - only if tests requested)

- [ ] T003 [P] [US1] Test the search in tests/**/search.py

### Implementation for User Story 1

- [ ] T004 [US1] Index varieties by sowing month, and by
  the month of harvest
  - [ ] Add the column

**Checkpoint**: Search works

## Parallel example

```bash
- [ ] T003 and T004
```

## Validation Checklist

- [ ] Each task names a file
"""

KIRO = """\
# Implementation Plan

- [x] 1. Set up the tide tables
  - _Requirements: 1.1_

- [-] 2. Predict the tides
  - [x] 2.1 Read the harmonics
  - [ ]* 2.2 Write a property test
  - [ ] 2.3 Sum them

- [ ] 3. Draw the chart
- [ ] 3.1 Draw the axes
- [ ] 3.2 Draw the curve

- [ ]* 4. Animate the moon
"""

OPENSPEC = """\
## 1. Ferries

- [x] 1.1 List the crossings
- [ ] 1.2 Add the winter timetable

## 2. Validation

- [ ] 2.1 Run the timetable's tests
"""

SUPERPOWERS = """\
# Rota Implementation Plan

> **For agentic workers:** Steps use checkbox (`- [ ]`) syntax.

**Goal:** The choir rota prints
on one page.

**Architecture:** One template.

## Global Constraints

- No new dependency

### Task 1: Gather the singers

- [x] **Step 1: Import the list**
- [x] **Step 2: Commit**

### Task 2: Write the manual

**Files:**
- Create: `README.md`

- [ ] **Step 1: Write it**

```markdown
# Rota

```bash
rota print
```

## Task 9: An example
- [ ] not ours
```

- [ ] **Step 2: Commit**

### Task 3: Lay out the page

**Step 1: Choose the columns**

## Self-review

- [ ] Every task names its files
"""

RALPHEX = """\
# Plan: Bell times

## Validation Commands
- `make test`
- Lint: `make lint`

## Success criteria
- [ ] The bell rings on time

### Task 1: Parse the timetable
- [x] read the file
- [ ] reject overlaps

### Iteration 2: Ring the bell
- [ ] drive the relay
"""

FIX_PLAN = """\
# Fix Plan

## High Priority
- [ ] **Mend the gate**: it sticks
- [x] Oil the hinge

## Low Priority
- [ ] Paint the fence
- [ ] ~~Move the shed~~
- [ ] Plant a hedge (optional)

## Future enhancements
- [ ] A pond

## Completed
- [x] Buy paint

## Notes
- Keep to green
"""

WITH_FILES = """\
# Task Plan: Kiln log

## Goal
<!-- One sentence. -->
Each firing is on record.

## Phases

### Phase 1: Discovery
- [x] Ask the potters
- [ ] Read the old book
- **Status:** complete

### Phase 2: Logging
- [x] Read the probe
- [ ] Store the curve
- **Status:** in_progress

### Phase 3: Delivery [pending]

## Key Questions
1. Which probe?
"""

STORIES = """\
{"project": "Seeds", "description": "Gardeners can search the catalogue",
 "userStories": [
  {"id": "S1", "title": "Add the picker", "priority": 3, "passes": false, "notes": "{\\"passes\\": true}"},
  {"id": "S2", "title": "Load the sheet", "priority": 1, "passes": true},
  {"id": "S3", "title": "Index by month", "acceptanceCriteria": ["It is quick"], "priority": 2, "passes" : false}]}
"""

MARKDOWN = {
    SPEC_KIT: [
        "T003 [P] [US1] Test the search in tests/**/search.py",
        "T004 [US1] Index varieties by sowing month, and by the month of harvest",
    ],
    KIRO: ["2. Predict the tides", "3. Draw the chart"],
    OPENSPEC: ["1.2 Add the winter timetable", "2.1 Run the timetable's tests"],
    SUPERPOWERS: ["Task 2: Write the manual", "Task 3: Lay out the page"],
    RALPHEX: ["Task 1: Parse the timetable", "Iteration 2: Ring the bell"],
    FIX_PLAN: ["Mend the gate: it sticks", "Paint the fence"],
    WITH_FILES: ["Phase 2: Logging", "Phase 3: Delivery"],
}
