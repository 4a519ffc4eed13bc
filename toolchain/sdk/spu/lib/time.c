/* The calendar. Local time is UTC. */
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#define DAY 86400

static const char *const day_names[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                        "Thursday", "Friday", "Saturday"};
static const char *const month_names[] = {"January",   "February", "March",    "April",
                                          "May",       "June",     "July",     "August",
                                          "September", "October",  "November", "December"};

/* An SPU is never descheduled, so its processor time is the host's time, since the first call. */
clock_t clock(void)
{
    static struct timeval first;
    static int has_begun;
    struct timeval now;

    if (gettimeofday(&now, NULL))
        return -1;
    if (!has_begun)
        first = now, has_begun = 1;
    return (clock_t)(now.tv_sec - first.tv_sec) * CLOCKS_PER_SEC + now.tv_usec - first.tv_usec;
}

double difftime(time_t later, time_t earlier) { return (double)later - earlier; }

static int floor_divide(int n, int d) { return n / d - (n % d < 0); }

/* Days from 1970 to the first of a month, which may be outside 0 to 11. Years are counted from
   March, so that the leap day comes last. */
static int days_before(int year, int month)
{
    int years = floor_divide(month - 2, 12);

    year += years;
    month -= 2 + 12 * years;
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 719468;
}

struct tm *gmtime_r(const time_t *moment, struct tm *t)
{
    int days = floor_divide(*moment, DAY), seconds = *moment - (long long)days * DAY;
    int year = 1971 + days / 365, month = 11;

    while (days_before(year, 0) > days)
        year--;
    while (days_before(year, month) > days)
        month--;
    *t = (struct tm){.tm_sec = seconds % 60,
                     .tm_min = seconds / 60 % 60,
                     .tm_hour = seconds / 3600,
                     .tm_mday = days - days_before(year, month) + 1,
                     .tm_mon = month,
                     .tm_year = year - 1900,
                     .tm_wday = days + 4 - 7 * floor_divide(days + 4, 7),
                     .tm_yday = days - days_before(year, 0)};
    return t;
}

struct tm *gmtime(const time_t *moment)
{
    static struct tm shared;
    return gmtime_r(moment, &shared);
}

struct tm *localtime_r(const time_t *moment, struct tm *t) { return gmtime_r(moment, t); }
struct tm *localtime(const time_t *moment) { return gmtime(moment); }

time_t mktime(struct tm *t)
{
    long long days = days_before(t->tm_year + 1900, t->tm_mon) + (t->tm_mday - 1ll);
    long long seconds = ((days * 24 + t->tm_hour) * 60 + t->tm_min) * 60 + t->tm_sec;
    time_t moment = seconds;

    if (moment != seconds)
        return -1;
    gmtime_r(&moment, t);
    return moment;
}

/* The ISO week belongs to the year that its Thursday is in. */
static int iso_week(const struct tm *t, int *year)
{
    int thursday;

    *year = t->tm_year + 1900;
    thursday = days_before(*year, 0) + t->tm_yday - (t->tm_wday + 6) % 7 + 3;
    *year += (thursday >= days_before(*year + 1, 0)) - (thursday < days_before(*year, 0));
    return (thursday - days_before(*year, 0)) / 7 + 1;
}

static void convert(char *to, size_t room, char letter, const struct tm *t)
{
    int year = t->tm_year + 1900, iso_year, week = iso_week(t, &iso_year);

#define FIELD(name, format, value) case name: snprintf(to, room, format, value); break
#define SHORTHAND(name, format) case name: strftime(to, room, format, t); break
    switch (letter) {
        FIELD('a', "%.3s", day_names[t->tm_wday % 7u]);
        FIELD('A', "%s", day_names[t->tm_wday % 7u]);
        FIELD('b', "%.3s", month_names[t->tm_mon % 12u]);
        FIELD('B', "%s", month_names[t->tm_mon % 12u]);
        FIELD('C', "%02d", year / 100);
        FIELD('d', "%02d", t->tm_mday);
        FIELD('e', "%2d", t->tm_mday);
        FIELD('g', "%02d", iso_year % 100);
        FIELD('G', "%d", iso_year);
        FIELD('H', "%02d", t->tm_hour);
        FIELD('I', "%02d", (t->tm_hour + 11) % 12 + 1);
        FIELD('j', "%03d", t->tm_yday + 1);
        FIELD('m', "%02d", t->tm_mon + 1);
        FIELD('M', "%02d", t->tm_min);
        FIELD('n', "%c", '\n');
        FIELD('p', "%s", t->tm_hour < 12 ? "AM" : "PM");
        FIELD('S', "%02d", t->tm_sec);
        FIELD('t', "%c", '\t');
        FIELD('u', "%d", (t->tm_wday + 6) % 7 + 1);
        FIELD('U', "%02d", (t->tm_yday + 7 - t->tm_wday) / 7);
        FIELD('V', "%02d", week);
        FIELD('w', "%d", t->tm_wday);
        FIELD('W', "%02d", (t->tm_yday + 7 - (t->tm_wday + 6) % 7) / 7);
        FIELD('y', "%02d", year % 100);
        FIELD('Y', "%d", year);
        FIELD('%', "%c", '%');
        SHORTHAND('c', "%a %b %e %T %Y");
        SHORTHAND('D', "%m/%d/%y");
        SHORTHAND('F', "%Y-%m-%d");
        SHORTHAND('h', "%b");
        SHORTHAND('r', "%I:%M:%S %p");
        SHORTHAND('R', "%H:%M");
        SHORTHAND('T', "%H:%M:%S");
        SHORTHAND('x', "%D");
        SHORTHAND('X', "%T");
        SHORTHAND('z', "+0000");
        SHORTHAND('Z', "GMT");
    default:
        snprintf(to, room, "%%%c", letter);
    }
}

size_t strftime(char *to, size_t room, const char *format, const struct tm *t)
{
    size_t length = 0;

    if (room)
        *to = 0;
    for (; *format; format++) {
        char piece[80];

        piece[0] = *format;
        piece[1] = 0;
        if (*format == '%' && format[1]) {
            format += 1 + ((format[1] == 'E' || format[1] == 'O') && format[2]);
            convert(piece, sizeof piece, *format, t);
        }
        length += strlcpy(to + length, piece, room - length);
        if (length >= room)
            return 0;
    }
    return length;
}

char *asctime(const struct tm *t)
{
    static char shared[26];
    return strftime(shared, sizeof shared, "%c\n", t) ? shared : NULL;
}

char *ctime(const time_t *moment) { return asctime(localtime(moment)); }
