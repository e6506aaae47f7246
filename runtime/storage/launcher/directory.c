#include "storage/launcher/directory.h"

#include "base/warn.h"
#include "format/annex.h"
#include "format/records.h"
#include "format/refuge.h"
#include "storage/messages.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define OLD_SUFFIX ".old"
#define DISCARDED_SUFFIX ".old.discarded"

enum { MARK_SIZE = 64, RETRY_MICROSECONDS = 10000, MOST_RETRIES = 3000 };

enum claim_outcome { CLAIMED, REFUSED, TAKEN, TRY_AGAIN };

struct survey {
    const char *own_mark;
    bool earlier, in_use;
    int failure;                 /* the errno for which an entry could not be looked at */
    char stranger[NAME_MAX + 1]; /* an entry that is no part of a profile */
};

typedef void entry_visitor(int directory, const char *name, void *context);

static bool visit_entries_of(int parent, const char *name, entry_visitor *visit, void *context) {
    const int directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = directory < 0 ? NULL : fdopendir(directory);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(directory, entry->d_name, context);
    closedir(listing);
    return true;
}

static bool visit_entries(int directory, entry_visitor *visit, void *context) {
    return visit_entries_of(directory, ".", visit, context);
}

static bool matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, 0) == 0;
}

static bool is_annex(int directory, const char *name) {
    char inner[NAME_MAX + sizeof "/" ANNEX_FILES];
    snprintf(inner, sizeof inner, "%s/" ANNEX_FILES, name);
    struct stat status;
    return matches("*" ANNEX_SUFFIX, name) &&
           fstatat(directory, inner, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

/* An entry that has just gone is no stranger, and neither is one that we failed to look at. */
static int open_entry(struct survey *survey, int directory, const char *name, int access) {
    const int file = openat(directory, name, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 && errno != ENOENT)
        survey->failure = errno;
    return file;
}

/* A user's own file with one of our suffixes must not be taken for ours, and deleted. */
static bool is_stranger(struct survey *survey, int directory, const char *name) {
    struct stat status;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno != ENOENT;
    if (!S_ISREG(status.st_mode))
        return true;
    if (matches("*" MARK_SUFFIX, name))
        return status.st_size != 0;
    if (!matches("*" FORMAT_SUFFIX, name) && !matches("*" FORMAT_SUFFIX ".*", name))
        return true;
    char magic[sizeof FORMAT_MAGIC - 1];
    const int file = open_entry(survey, directory, name, O_RDONLY);
    if (file < 0)
        return false;
    ssize_t length = read(file, magic, sizeof magic);
    close(file);
    return length < 0 || memcmp(magic, FORMAT_MAGIC, (size_t)length) != 0;
}

static bool is_locked(struct survey *survey, int directory, const char *name) {
    const int file = open_entry(survey, directory, name, O_RDONLY);
    if (file < 0)
        return false;
    struct flock probe = {.l_type = F_WRLCK};
    bool locked = fcntl(file, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
    close(file);
    return locked;
}

static void survey_file(int directory, const char *name, void *context) {
    struct survey *survey = context;
    if (is_stranger(survey, directory, name)) {
        snprintf(survey->stranger, sizeof survey->stranger, "%s", name);
    } else {
        survey->earlier = true;
        survey->in_use |= matches("run-*" MARK_SUFFIX, name) && is_locked(survey, directory, name);
    }
}

static void survey_in_annex(int directory, const char *name, void *context) {
    struct survey *survey = context;
    if (strcmp(name, ANNEX_FILES) != 0)
        survey_file(directory, name, survey);
    else if (!visit_entries_of(directory, name, survey_file, survey))
        survey->failure = errno;
}

static void survey_entry(int directory, const char *name, void *context) {
    struct survey *survey = context;
    if (!is_annex(directory, name))
        survey_file(directory, name, survey);
    else if (visit_entries_of(directory, name, survey_in_annex, survey))
        survey->earlier = true;
    else
        survey->failure = errno;
}

static void note_other_run(int directory, const char *name, void *context) {
    (void)directory;
    struct survey *survey = context;
    survey->in_use |= matches("run-*" MARK_SUFFIX, name) && strcmp(name, survey->own_mark) != 0;
}

static void count_finished_rank(int directory, const char *name, void *context) {
    (void)directory;
    *(int *)context += matches("finished-*" MARK_SUFFIX, name);
}

/* Only for what a survey has passed. */
static void remove_entry(int directory, const char *name, void *unused) {
    if (unlinkat(directory, name, 0) != 0 && errno == EISDIR &&
        visit_entries_of(directory, name, remove_entry, unused))
        unlinkat(directory, name, AT_REMOVEDIR);
    refuge_remove_for(name);
}

static bool make_mark(int directory, const char *name) {
    int file = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file >= 0 && close(file) == 0;
}

static enum claim_outcome cannot(const char *action, const char *path) {
    warn_always("cannot %s %s: %s; %s", action, path, directory_error_text(errno),
                errno == EMFILE ? "raise 'ulimit -n'" : "name another directory with -o");
    return REFUSED;
}

/* Says why not. */
static bool may_replace(const struct survey *survey, const char *path) {
    errno = survey->failure;
    if (survey->failure)
        cannot("read", path);
    else if (*survey->stranger)
        warn_always("%s holds '%s', which is no part of a profile; move it away, or name another "
                    "directory with -o",
                    path, survey->stranger);
    else if (survey->in_use)
        warn_always("another run is writing to %s; wait for it, or name another directory with -o",
                    path);
    return !survey->failure && !*survey->stranger && !survey->in_use;
}

struct aside {
    char path[PATH_MAX + sizeof DISCARDED_SUFFIX];
};

static struct aside aside(const struct run_directory *directory, const char *suffix) {
    struct aside aside;
    snprintf(aside.path, sizeof aside.path, "%s%s", directory->path, suffix);
    return aside;
}

/* True if there is nothing at `path`, or only a profile. Says why not. */
static bool may_discard(const char *path) {
    struct survey survey = {0};
    if (visit_entries_of(AT_FDCWD, path, survey_entry, &survey))
        return may_replace(&survey, path);
    return errno == ENOENT || cannot("replace", path) != REFUSED;
}

/* The oldest profile is removed only once the new run has started. */
static enum claim_outcome rotate(struct run_directory *directory) {
    const struct aside old = aside(directory, OLD_SUFFIX);
    const struct aside discarded = aside(directory, DISCARDED_SUFFIX);
    if (!may_discard(old.path) || !may_discard(discarded.path))
        return REFUSED;
    remove_entry(AT_FDCWD, discarded.path, NULL);
    if (rename(old.path, discarded.path) != 0 && errno != ENOENT)
        return cannot("replace", old.path);
    if (rename(directory->path, old.path) != 0) {
        cannot("move the earlier profile to", old.path);
        rename(discarded.path, old.path);
        return REFUSED;
    }
    directory->has_rotated = true;
    return TRY_AGAIN;
}

static bool is_still_at_path(const struct run_directory *directory) {
    struct stat opened, named;
    return fstat(directory->fd, &opened) == 0 && stat(directory->path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* Of the ranks that find an earlier profile, the one that can leave a mark in it moves it. */
static enum claim_outcome move_aside(struct run_directory *directory) {
    char mark[MARK_SIZE];
    snprintf(mark, sizeof mark, "moving-%s" MARK_SUFFIX, directory->job->run_id);
    if (!make_mark(directory->fd, mark)) {
        if (errno != EEXIST && errno != ENOENT)
            return cannot("write to", directory->path);
        usleep(RETRY_MICROSECONDS);
        return TRY_AGAIN;
    }
    const enum claim_outcome outcome = is_still_at_path(directory) ? rotate(directory) : TRY_AGAIN;
    unlinkat(directory->fd, mark, 0);
    return outcome;
}

static enum claim_outcome join(struct run_directory *directory, const char *mark) {
    directory->mark = openat(directory->fd, mark, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (directory->mark < 0)
        return cannot("write to", directory->path);
    fcntl(directory->mark, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});

    /* Two runs can have found the directory empty at the same moment. */
    struct survey survey = {.own_mark = mark};
    visit_entries(directory->fd, note_other_run, &survey);
    if (survey.in_use) {
        unlinkat(directory->fd, mark, 0);
        return TAKEN;
    }
    char rank_mark[MARK_SIZE];
    snprintf(rank_mark, sizeof rank_mark, "rank-%d" MARK_SUFFIX, directory->job->rank);
    if (directory->job->rank < 0 || make_mark(directory->fd, rank_mark))
        return CLAIMED;
    if (errno != EEXIST)
        return cannot("write to", directory->path);
    close(directory->mark);
    return TAKEN;
}

static enum claim_outcome try_to_claim(struct run_directory *directory) {
    struct stat status;
    if (fstat(directory->fd, &status) == 0 && status.st_uid != geteuid() && status.st_uid != 0) {
        warn_always("%s belongs to another user; name a directory of your own with -o",
                    directory->path);
        return REFUSED;
    }
    if (!is_still_at_path(directory))
        return TRY_AGAIN;
    char mark[MARK_SIZE];
    snprintf(mark, sizeof mark, RUN_MARK_FORMAT, directory->job->run_id);
    struct survey survey = {0};
    if (faccessat(directory->fd, mark, F_OK, 0) != 0 &&
        !visit_entries(directory->fd, survey_entry, &survey))
        return cannot("read", directory->path);
    /* Another rank may have moved in during the survey. Its mark comes before its other files. */
    directory->is_first = faccessat(directory->fd, mark, F_OK, 0) != 0;
    if (!directory->is_first)
        return join(directory, mark);
    if (survey.in_use)
        return TAKEN;
    if (!may_replace(&survey, directory->path))
        return REFUSED;
    return survey.earlier ? move_aside(directory) : join(directory, mark);
}

/* Marks order only the ranks of one job; this orders all runs on one host. The lock may also be
 * the user's, who waits for us. */
static void wait_for_turn(int directory) {
    for (int tries = 0;
         tries < 200 && flock(directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++)
        usleep(RETRY_MICROSECONDS);
}

static bool claim(struct run_directory *directory, const char *path) {
    for (int tries = 0; tries < MOST_RETRIES; tries++) {
        directory->fd = directory_make_and_open(tries ? directory->path : path);
        if (directory->fd < 0 || (!tries && !realpath(path, directory->path) &&
                                  !path_make_absolute(path, directory->path))) {
            cannot("use", path);
            return false;
        }
        wait_for_turn(directory->fd);
        enum claim_outcome outcome = try_to_claim(directory);
        flock(directory->fd, LOCK_UN);
        if (outcome == CLAIMED)
            return true;
        close(directory->fd);
        directory->is_taken = outcome == TAKEN;
        if (outcome != TRY_AGAIN)
            return false;
    }
    warn_always("another rank never finished moving the earlier profile out of %s; remove it",
                path);
    return false;
}

bool run_directory_claim(struct run_directory *directory, const char *path, const struct job *job) {
    *directory = (struct run_directory){.job = job};
    if (claim(directory, path))
        return true;
    if (directory->is_taken)
        run_directory_keep(directory);
    else
        run_directory_give_back(directory);
    return false;
}

void run_directory_keep(struct run_directory *directory) {
    if (directory->has_rotated)
        remove_entry(AT_FDCWD, aside(directory, DISCARDED_SUFFIX).path, NULL);
    directory->has_rotated = false;
}

/* The other ranks of a job may have moved in. */
bool run_directory_give_back(struct run_directory *directory) {
    const struct aside old = aside(directory, OLD_SUFFIX);
    struct survey survey = {0};
    if (!directory->has_rotated || directory->job->rank >= 0 ||
        (visit_entries_of(AT_FDCWD, directory->path, survey_entry, &survey) && *survey.stranger)) {
        run_directory_keep(directory);
        return false;
    }
    remove_entry(AT_FDCWD, directory->path, NULL);
    if (rename(old.path, directory->path) != 0)
        return false;
    rename(aside(directory, DISCARDED_SUFFIX).path, old.path);
    return true;
}

bool run_directory_finish(struct run_directory *directory) {
    const struct job *job = directory->job;
    close(directory->mark);
    if (job->rank < 0)
        return true;
    char mark[MARK_SIZE];
    snprintf(mark, sizeof mark, "finished-%d" MARK_SUFFIX, job->rank);
    int finished = 0;
    return make_mark(directory->fd, mark) &&
           visit_entries(directory->fd, count_finished_rank, &finished) &&
           finished == job->rank_count && make_mark(directory->fd, "reported" MARK_SUFFIX);
}
